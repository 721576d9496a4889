//! Subscriptions that come and go.

use pi_common::host::{OnCrash, Pi};

pub fn listen(pi: &dyn Pi, event: &str, wanted: bool) {
    if wanted { pi.subscribe(event, OnCrash::default()) } else { pi.unsubscribe(event) }
}
