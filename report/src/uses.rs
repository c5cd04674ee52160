//! The colour of each way in which a scheduler can spend a cycle.

use heddle_sim::CycleUse;

/// Units are blue, and memory goes from orange to dark red as it gets further away.
pub(crate) fn colour(kind: CycleUse) -> &'static str {
    use CycleUse::*;
    match kind {
        Issuing => "#2f9e6e",
        Integer => "#6f9fe8",
        Float => "#2f66c4",
        Special => "#5a5fd6",
        Double => "#24478f",
        Half => "#2a94b8",
        Tensor => "#1f7f8c",
        Texture => "#7aa83c",
        LoadStore => "#f2b27a",
        Shared => "#ee8f3a",
        Cache => "#f0a0a0",
        Interconnect => "#c9703f",
        DramBandwidth => "#a82f2a",
        DramLatency => "#e2604c",
        Result => "#e9c53b",
        Operands => "#8fd6e8",
        RegisterBank => "#e584b9",
        Barrier => "#9467c9",
        Fetch => "#a98a68",
        _ => "#aab2bd",
    }
}
