//! Writes a Llama model in Hugging Face's form as GGUF. llama.cpp's own converter needs PyTorch, and is not packaged.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

const ALIGNMENT: usize = 32;
const NORMAL_TOKEN: u32 = 1;
const CONTROL_TOKEN: u32 = 3;
const RENAMED: [(&str, &str); 12] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

pub fn convert(folder: &Path, target: &Path) -> Result<()> {
    let read = |file: &str| Ok::<Value, anyhow::Error>(serde_json::from_slice(&fs::read(folder.join(file))?)?);
    let config = read("config.json")?;
    let number = |key: &str| config[key].as_u64().with_context(|| format!("config.json has no {key}"));
    let head_size = (number("hidden_size")? / number("num_attention_heads")?) as usize;
    let metadata = metadata(&config, &read("tokenizer.json")?, &read("tokenizer_config.json")?["chat_template"])?;
    let weights = fs::read(folder.join("model.safetensors"))?;
    let tensors = SafeTensors::deserialize(&weights)?.tensors();

    let (mut header, mut data) = (b"GGUF\x03\0\0\0".to_vec(), Vec::new());
    header.extend([tensors.len(), metadata.len()].iter().flat_map(|&count| (count as u64).to_le_bytes()));
    for (key, value) in &metadata {
        put(&mut header, &json!(key));
        header.extend(type_of(value).to_le_bytes());
        put(&mut header, value);
    }
    for (name, tensor) in tensors {
        ensure!(tensor.dtype() == Dtype::BF16, "{name} is not bfloat16");
        let name = RENAMED.iter().fold(name, |name, (from, to)| name.replace(from, to));
        put(&mut header, &json!(name));
        header.extend((tensor.shape().len() as u32).to_le_bytes());
        header.extend(tensor.shape().iter().rev().flat_map(|&size| (size as u64).to_le_bytes()));
        header.extend([0; 4].into_iter().chain((data.len() as u64).to_le_bytes()));
        let rows: Vec<_> = tensor.data().chunks(tensor.data().len() / tensor.shape()[0]).collect();
        let is_rotated = name.contains("attn_q") || name.contains("attn_k");
        for row in 0..rows.len() {
            // Hugging Face rotates the two halves of a head against each other, and llama.cpp its neighbouring rows.
            let within = row % head_size;
            let source = if is_rotated { row - within + within / 2 + within % 2 * head_size / 2 } else { row };
            // A bfloat16 is the upper half of a float32.
            rows[source].chunks(2).for_each(|half| data.extend_from_slice(&[0, 0, half[0], half[1]]));
        }
        data.resize(data.len().next_multiple_of(ALIGNMENT), 0);
    }
    header.resize(header.len().next_multiple_of(ALIGNMENT), 0);
    Ok(fs::write(target, [header, data].concat())?)
}

fn metadata(config: &Value, tokenizer: &Value, template: &Value) -> Result<serde_json::Map<String, Value>> {
    let mut vocabulary: Vec<_> = tokenizer["model"]["vocab"].as_object().context("no vocabulary")?.iter().collect();
    vocabulary.sort_by_key(|(_, id)| id.as_u64());
    let added = tokenizer["added_tokens"].as_array().context("no added tokens")?;
    let kind = |id: &Value| if added.iter().any(|token| token["id"] == *id) { CONTROL_TOKEN } else { NORMAL_TOKEN };
    Ok(serde_json::from_value(json!({
        "general.architecture": "llama",
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.block_count": config["num_hidden_layers"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"].as_f64(),
        "llama.rope.freq_base": config["rope_theta"].as_f64(),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": vocabulary.iter().map(|(token, _)| token).collect::<Vec<_>>(),
        "tokenizer.ggml.token_type": vocabulary.iter().map(|(_, id)| kind(id)).collect::<Vec<_>>(),
        "tokenizer.ggml.merges": tokenizer["model"]["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.chat_template": template,
    }))?)
}

/// GGUF's numbers for its types. Whole numbers are unsigned, but signed in a list.
fn type_of(value: &Value) -> u32 {
    match value {
        Value::Array(_) => 9,
        Value::String(_) => 8,
        _ if value.is_f64() => 6,
        _ => 4,
    }
}

fn put(bytes: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Array(items) => {
            bytes.extend(if items[0].is_string() { 8u32 } else { 5 }.to_le_bytes());
            bytes.extend((items.len() as u64).to_le_bytes());
            items.iter().for_each(|item| put(bytes, item));
        }
        Value::String(text) => bytes.extend((text.len() as u64).to_le_bytes().into_iter().chain(text.bytes())),
        _ => {
            bytes.extend(value.as_u64().map_or((value.as_f64().unwrap_or_default() as f32).to_le_bytes(), |whole| {
                (whole as u32).to_le_bytes()
            }))
        }
    }
}
