//! Putting a question to an OpenAI-compatible chat completions server.

use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use ureq::http::Uri;

use super::child::{Limit, POLL_INTERVAL};
use super::http;
use super::question::{ErrorStatus, Question};
use crate::config;
use crate::env::Env;

/// The most paths that the JSON schema allows. Without a limit, a small model repeats paths until
/// it is cut off.
const MAX_CHOSEN: usize = 5;
const MAX_REPLY_BYTES: u64 = 1 << 20;
const OLLAMA_PORT: u16 = 11434;

/// The text of the server's answer.
pub fn ask(
    env: &Env,
    settings: &config::SelectorSettings,
    question: &Question,
    limit: &Limit,
) -> Result<String> {
    let url = completions_url(&settings.base_url);
    let host = http::host(&url).context("`selector.base_url` is not a URL")?;
    let key = env.var(&settings.api_key_env).map(str::trim);
    // A self-hosted server often needs no key. OpenAI does, so without one the prompt is not sent.
    ensure!(
        key.is_some() || host != "api.openai.com",
        "the variable that `selector.api_key_env` names is not set"
    );
    ensure!(!limit.timeout.is_zero(), "there was no time to ask {host}");
    limit.check()?;

    let client = http::client(env, &url)?
        .timeout_global(Some(limit.timeout))
        .max_redirects(0)
        .build()
        .new_agent();
    let mut request = client.post(&url).content_type("application/json");
    match key {
        // Azure takes a bearer token for a login, and a key only in a header of its own.
        Some(key) if url.contains("api-version=") && !key.contains('.') => {
            request = request.header("api-key", key)
        }
        Some(key) => request = request.header("Authorization", format!("Bearer {key}")),
        None => {}
    }
    let body = body(settings, question).to_string();
    let exchange = move || {
        let mut response = request.send(body)?;
        let reply = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()?;
        Ok((response.status(), reply))
    };
    let (status, reply) =
        match within(limit, exchange).with_context(|| format!("cannot ask {host}"))? {
            Err(ureq::Error::Timeout(_)) => bail!(
                "{host} did not answer within {} ms",
                limit.timeout.as_millis()
            ),
            other => other.with_context(|| format!("cannot ask {host}"))?,
        };
    if !status.is_success() {
        return Err(ErrorStatus {
            from: host,
            status: status.as_u16(),
        }
        .into());
    }
    let reply: Value = serde_json::from_slice(&reply)
        .ok()
        .with_context(|| format!("{host} did not answer in JSON"))?;
    let choice = &reply["choices"][0];
    let text = choice["message"]["content"].as_str().unwrap_or_default();
    ensure!(
        choice["finish_reason"] != "length" || text.contains(']'),
        "{host} gave no list of paths within `selector.max_tokens`; a model that thinks first may \
         need `selector.reasoning_effort = \"none\"`"
    );
    Ok(text.to_owned())
}

/// Runs `work` on a thread, so that it can be given up when a newer prompt supersedes it.
fn within<T: Send + 'static>(
    limit: &Limit,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (sender, finished) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    loop {
        if let Ok(result) = finished.recv_timeout(POLL_INTERVAL) {
            return Ok(result);
        }
        limit.check()?;
    }
}

/// Azure's base URL ends in a query, which has to stay at the end.
fn completions_url(base_url: &str) -> String {
    let (path, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
    format!("{}/chat/completions{query}", path.trim_end_matches('/'))
}

fn body(settings: &config::SelectorSettings, question: &Question) -> Value {
    let messages = json!([{"role": "system", "content": question.instruction}, {"role": "user", "content": question.text}]);
    let mut body = json!({"model": settings.model, "messages": messages});
    let lowest = lowest_effort(&settings.model);
    let max_tokens = settings.max_tokens.max(question.least_answer_tokens);
    // OpenAI's reasoning models refuse `max_tokens` and a temperature; many other servers know only
    // `max_tokens`.
    if lowest.is_some() {
        body["max_completion_tokens"] = max_tokens.into();
    } else {
        body["max_tokens"] = max_tokens.into();
        body["temperature"] = 0.into();
    }
    // Ollama's thinking models would spend every token before they answer.
    let port = settings
        .base_url
        .parse()
        .ok()
        .and_then(|url: Uri| url.port_u16());
    let lowest = lowest.or((port == Some(OLLAMA_PORT)).then_some("none"));
    if let Some(effort) = settings
        .reasoning_effort
        .as_deref()
        .or(lowest)
        .filter(|effort| !effort.is_empty())
    {
        body["reasoning_effort"] = effort.into();
    }
    let offered = &question.options;
    if settings.json_schema && !offered.is_empty() {
        let result = json!({"type": "array", "items": {"type": "string", "enum": offered}, "maxItems": offered.len().min(MAX_CHOSEN)});
        let schema = json!({"type": "object", "properties": {"result": result}, "required": ["result"], "additionalProperties": false});
        body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "docs", "strict": true, "schema": schema}});
    }
    body
}

/// The least reasoning that one of OpenAI's reasoning models accepts. Every one of them accepts
/// `low`.
fn lowest_effort(model: &str) -> Option<&'static str> {
    match model.rsplit('/').next().unwrap_or(model).as_bytes() {
        [b'g', b'p', b't', b'-', b'5', b'.', ..] => Some("none"),
        [b'g', b'p', b't', b'-', .., b'l', b'u', b'n', b'a'] => Some("none"),
        [b'g', b'p', b't', b'-', b'5', ..] => Some("minimal"),
        [b'g', b'p', b't', b'-', b'6'..=b'9', ..] | [b'o', b'1'..=b'9', ..] => Some("low"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question() -> Question {
        Question {
            instruction: "",
            text: String::new(),
            options: Vec::new(),
            least_answer_tokens: 0,
        }
    }

    #[test]
    fn azures_query_stays_at_the_end_and_ollama_is_told_not_to_think() {
        assert_eq!(
            completions_url("https://a.test/openai/deployments/d/?api-version=1"),
            "https://a.test/openai/deployments/d/chat/completions?api-version=1"
        );
        let settings = config::SelectorSettings {
            base_url: "http://localhost:11434/v1".into(),
            model: "qwen3".into(),
            ..Default::default()
        };
        let body = body(&settings, &question());
        assert_eq!(body["reasoning_effort"], "none");
        assert_eq!(body["max_tokens"], 200);
    }

    #[test]
    fn each_model_gets_the_parameters_that_it_accepts() {
        let sent = |model: &str, effort: Option<&str>| {
            let settings = config::SelectorSettings {
                model: model.into(),
                reasoning_effort: effort.map(Into::into),
                ..Default::default()
            };
            let mut body = body(&settings, &question());
            body.as_object_mut()
                .unwrap()
                .retain(|key, _| key != "model" && key != "messages");
            body
        };
        assert_eq!(
            sent("gpt-5.4-nano", None),
            json!({"max_completion_tokens": 200, "reasoning_effort": "none"})
        );
        assert_eq!(sent("gpt-6-luna", None)["reasoning_effort"], "none");
        assert_eq!(
            sent("openai/gpt-5-nano", None)["reasoning_effort"],
            "minimal"
        );
        assert_eq!(
            sent("gpt-5.4-nano", Some("")),
            json!({"max_completion_tokens": 200})
        );
        assert_eq!(
            sent("olmo", None),
            json!({"max_tokens": 200, "temperature": 0})
        );
    }
}
