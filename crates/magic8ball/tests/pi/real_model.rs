//! Against llama.cpp and a model of 135M parameters. Run by `cargo xtask real-model`.

use testkit::{Model, json};

use crate::scene::*;

#[test]
#[ignore = "needs llama.cpp"]
fn a_real_classifier_gives_a_distribution_in_both_orders() {
    let settings = with(settings(), "classifier", json!({"provider": "llama", "model": "judge"}));
    let decided = ask(&installed().model(Model::llama_classifier()).agent_file(FILE, settings).start());
    println!("{decided:#}");
    for odds in [&decided, &decided["reversed"]] {
        assert_eq!(odds["probabilities"].as_object().map(|shares| shares.len()), Some(3));
    }
    assert_eq!(decided["orderSensitive"], decided["answer"] != decided["reversed"]["answer"]);
}
