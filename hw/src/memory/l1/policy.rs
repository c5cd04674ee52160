use heddle_isa::WritePolicy;

use crate::memory::cache::CacheRequest;
use crate::prelude::*;

/// Decides which accesses the L1 serves itself. Combinational.
///
/// | Access | With one core, or to local memory | To global memory, with several cores |
/// |---|---|---|
/// | A weak or constant load | The L1 | The L1, whose line may be stale |
/// | Any other load | The L1 | The L2, and it *acquires* |
/// | A store | As `dcache_write` says | The L2 |
/// | An atomic | The L1 | The L2, and it acquires if it has a result |
///
/// An access that acquires drops the L1's clean lines when it is answered, as a fence does. So a
/// thread that has seen another core's flag then sees what that core wrote before the flag.
#[derive(LogicBlock, Default)]
pub struct CachePolicy {
    pub request: Signal<In, L1Request>,
    pub reply: Signal<In, Reply>,
    pub stream: Signal<In, StreamId>,
    pub cache_request: Signal<Out, CacheRequest>,

    destination: Signal<Local, Destination>,
    is_visible: Signal<Local, Bit>,
    has_peers: Param<Bit>,
    writes_through: Param<Bit>,
    tag: Tag<Self>,
}

impl CachePolicy {
    pub fn new(config: &Config) -> Self {
        Self {
            has_peers: Param::new(config.cores() > 1),
            writes_through: Param::new(config.dcache_write() == WritePolicy::Through),
            ..Self::default()
        }
    }
}

impl Logic for CachePolicy {
    #[hdl_gen]
    fn update(&mut self) {
        self.destination.next = self.reply.val().destination;
        self.is_visible.next = self.has_peers.val() & (self.request.val().space == Space::Global);
        self.cache_request.next.kind = self.request.val().kind;
        self.cache_request.next.line = self.request.val().line;
        self.cache_request.next.stream = self.stream.val();
        self.cache_request.next.leads = !self.reply.val().last;
        self.cache_request.next.constant = false;
        self.cache_request.next.passes = self.is_visible.val();
        match self.request.val().kind {
            AccessKind::Load => {
                self.cache_request.next.constant =
                    self.request.val().constant & (self.request.val().space == Space::Global);
                self.cache_request.next.passes =
                    self.is_visible.val() & !self.request.val().weak & !self.request.val().constant;
            }
            AccessKind::Store => {
                self.cache_request.next.passes = self.is_visible.val() | self.writes_through.val()
            }
            AccessKind::Atomic => {}
            AccessKind::Fence => self.cache_request.next.passes = false,
        }
        self.cache_request.next.acquires = (self.request.val().kind == AccessKind::Fence)
            | (self.cache_request.val().passes & !self.destination.val().register.all());
    }
}
