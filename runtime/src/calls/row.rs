//! One row of the table of calls.

use super::handler::Handler;
use crate::code::Status;
use crate::session::Session;

type Answering = dyn Fn(&mut Session, &[u64]) -> Status;

pub(crate) enum Answer {
    Session(Box<Answering>),
    /// It is written in C, in `c/`, on top of other calls.
    Library,
    /// It returns an error, and tells the user.
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    Runtime,
    Driver,
    /// Between the C library and the session.
    Internal,
}

pub(crate) struct Call {
    /// Without the result's type. A parameter may have ` = ` and its default in C++.
    prototype: &'static str,
    pub answer: Answer,
    pub ignores_sticky_errors: bool,
}

/// The handler takes the session, and then the prototype's parameters in order.
pub(super) fn call<A>(prototype: &'static str, handler: impl Handler<A>) -> Call {
    let parameters = handler.parameters();
    let call = row(
        prototype,
        Answer::Session(Box::new(move |session, words| {
            handler.answer(session, words)
        })),
    );
    assert_eq!(call.parameters().count(), parameters, "{prototype}");
    call
}

pub(super) fn in_library(prototype: &'static str) -> Call {
    row(prototype, Answer::Library)
}

/// It takes any arguments, and looks at none.
pub(super) fn unsupported(name: &'static str) -> Call {
    row(name, Answer::Unsupported)
}

fn row(prototype: &'static str, answer: Answer) -> Call {
    Call {
        prototype,
        answer,
        ignores_sticky_errors: false,
    }
}

impl Call {
    /// It works after a kernel has faulted too.
    pub(super) fn always(self) -> Self {
        Self {
            ignores_sticky_errors: true,
            ..self
        }
    }

    pub fn name(&self) -> &'static str {
        self.prototype.split('(').next().unwrap_or_default()
    }

    pub fn api(&self) -> Api {
        match self.name() {
            name if name.starts_with("cuda") => Api::Runtime,
            name if name.starts_with("cu") => Api::Driver,
            _ => Api::Internal,
        }
    }

    /// Each one's declaration, and its default.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        let list = self.prototype[self.name().len()..].trim_matches(['(', ')']);
        (list.split(", ").filter(|it| !it.is_empty())).map(|it| match it.split_once(" = ") {
            Some((declaration, default)) => (declaration, Some(default)),
            None => (it, None),
        })
    }
}
