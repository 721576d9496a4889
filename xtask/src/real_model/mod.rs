//! Runs the extensions against llama.cpp and a tiny real model, whose tokenizer, errors and bad answers are real.

mod gguf;

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::server::{Server, free_address};
use crate::toolchain;

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILES: [&str; 4] = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

pub fn test(sh: &Shell, filters: &[String]) -> Result<()> {
    if !toolchain::has(sh, "llama-server") {
        let bin = toolchain::conda(sh, "llama.cpp", &["llama.cpp=*=cpu*"])?;
        toolchain::prepend_path(sh, &bin.context("install llama.cpp, or micromamba, which xtask gets it from")?)?;
    }
    let (model, address) = (model(sh)?, free_address()?);
    let (port, url) = (address.port().to_string(), format!("http://{address}"));
    let command = cmd!(sh, "llama-server --model {model} --host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1");
    let is_ready = || {
        cmd!(sh, "curl --silent --fail --noproxy 127.0.0.1 {url}/health").output().is_ok_and(|it| it.status.success())
    };
    let _server =
        Server::start("llama-server", command.args(["--temp", "0", "--threads", "1", "--log-disable"]), is_ready)?;
    let tests = cmd!(
        sh,
        "cargo test --workspace --test pi --no-fail-fast -- --ignored --skip random --nocapture --test-threads 1 {filters...}"
    );
    Ok(tests.env("FERROPI_LLAMA_URL", &url).run()?)
}

fn model(sh: &Shell) -> Result<PathBuf> {
    let folder = toolchain::cached(sh, "smollm2-135m", |folder| {
        let hub = sh.var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let downloads = tempfile::tempdir()?;
        let (source, full, small) =
            (downloads.path(), downloads.path().join("f32.gguf"), sh.create_dir(folder)?.join("q8.gguf"));
        for file in FILES {
            cmd!(sh, "curl --silent --show-error --fail --location --output {source}/{file} {hub}/{MODEL}/resolve/main/{file}").run()?;
        }
        gguf::convert(source, &full)?;
        Ok(cmd!(sh, "llama-quantize {full} {small} Q8_0").ignore_stdout().ignore_stderr().run()?)
    })?;
    Ok(folder.join("q8.gguf"))
}
