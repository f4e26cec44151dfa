//! The LLM selector, against a server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish};
use crate::select::{conventions, listed};

const KEY: &str = "sk-test-4f9a";
const PROMPT: &str = "write a migration for the zanzibar table";

pub struct Received {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
}

/// Serves until the tests end. Returns its URL, and the requests as they come.
pub fn serve(
    answer: impl Fn(&str, &mut TcpStream) + Send + 'static,
) -> (String, Receiver<Received>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) = (
        format!("http://{}", listener.local_addr().unwrap()),
        mpsc::channel(),
    );
    thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let head = head.to_lowercase();
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).unwrap();
            let _ = sender.send(Received {
                head: head.clone(),
                body: serde_json::from_slice(&body).unwrap_or_default(),
            });
            answer(&head, stream.get_mut());
        }
    });
    (url, requests)
}

pub fn respond(stream: &mut TcpStream, status: u16, body: &[u8]) {
    let head = format!(
        "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

pub fn saying(content: &str) -> (String, Receiver<Received>) {
    let reply =
        json!({"choices": [{"message": {"role": "assistant", "content": content}}]}).to_string();
    serve(move |_, stream| respond(stream, 200, reply.as_bytes()))
}

fn project(url: &str, settings: &str) -> Sandbox {
    let mut sandbox = conventions();
    sandbox.env.insert("OPENAI_API_KEY".into(), KEY.into());
    sandbox.write(
        "~/.config/ctxsup/config.toml",
        format!("[selector]\nkind = 'openai'\nbase_url = '{url}/v1/'\n{settings}"),
    );
    sandbox
}

fn hook(sandbox: &Sandbox) -> String {
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": sandbox.project, "prompt": PROMPT});
    let outcome = finish(
        sandbox.command(CTXSUP).args(["hook", "claude"]),
        payload.to_string().as_bytes(),
    );
    assert_eq!(outcome.code, 0);
    outcome.stdout
}

#[test]
fn the_servers_choice_is_taken_without_duplicates_or_unknown_paths() {
    let (url, requests) = saying(
        "```json\n{\"result\": [\"docs/styling.md\", \".env\", \"./docs/styling.md\"]}\n```",
    );
    let sandbox = project(&url, "timeout_ms = 30000");
    sandbox.write(".env", "SECRET=1");
    assert_eq!(
        listed(&sandbox.json(&["select", PROMPT])["docs"]),
        ["docs/styling.md"]
    );

    let Received { head, body } = requests.try_recv().unwrap();
    assert!(
        head.starts_with("post /v1/chat/completions ") && head.contains(&format!("bearer {KEY}")),
        "{head}"
    );
    assert_eq!(body["model"], json!("gpt-6-luna"));
    assert_eq!(body["max_completion_tokens"], json!(200));
    let messages = body["messages"].to_string();
    for part in [
        "Given this user message, choose the minimal set of docs that change behavior.",
        PROMPT,
        "docs/testing.md",
    ] {
        assert!(messages.contains(part), "{messages}");
    }
}

#[test]
fn an_empty_answer_overrules_the_local_ranking() {
    let shown = project(&saying("[]").0, "timeout_ms = 30000\non_failure = 'local'")
        .json(&["select", PROMPT]);
    assert_eq!(
        (&shown["docs"], &shown["pointers"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn only_the_likeliest_docs_are_described_and_thanks_asks_nobody() {
    let (url, requests) = saying("[]");
    let sandbox = project(&url, "timeout_ms = 30000");
    (0..60).for_each(|n| {
        drop(sandbox.write(&format!("docs/a{n}.md"), "# Filler\n\nUnrelated prose."))
    });
    sandbox.ok(&["select", "thanks!"]);
    assert!(requests.try_recv().is_err());
    sandbox.ok(&["select", PROMPT]);
    let messages = requests.try_recv().unwrap().body["messages"].to_string();
    assert!(
        messages.matches("(guide): ").count() <= 16
            && messages.matches("- docs/a").count() == 60
            && messages.contains("docs/migrations.md"),
        "{messages}"
    );
}

#[test]
fn a_doc_that_the_conversation_holds_is_not_offered_again() {
    let (url, requests) = saying(r#"["docs/styling.md"]"#);
    let sandbox = project(&url, "timeout_ms = 30000");
    assert_eq!(
        [hook(&sandbox), hook(&sandbox)].map(|reply| reply.contains("docs/styling.md")),
        [true, false]
    );
    let offered: Vec<bool> = requests
        .try_iter()
        .map(|it| it.body.to_string().contains("docs/styling.md"))
        .collect();
    assert_eq!(offered, [true, false]);
}

#[test]
fn every_failure_skips_injection_and_leaves_no_key_or_prompt_behind() {
    let echo = |status| {
        serve(move |_, stream| respond(stream, status, format!("{KEY} {PROMPT}").as_bytes())).0
    };
    let dripping = serve(|_, stream| {
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n");
        while stream.write_all(b" ").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    let mute = serve(|_, stream| drop(stream.read(&mut [0])));
    for (url, timeout, cause) in [
        (echo(429), 30_000, "answered 429"),
        (echo(500), 30_000, "answered 500"),
        (echo(200), 30_000, "did not answer in JSON"),
        (
            saying("The migrations doc, I think.").0,
            30_000,
            "gave no list of paths",
        ),
        (serve(|_, _| {}).0, 30_000, "cannot ask 127.0.0.1"),
        (dripping.0, 300, "did not answer within 300 ms"),
        (mute.0, 300, "did not answer within 300 ms"),
    ] {
        let sandbox = project(&url, &format!("timeout_ms = {timeout}"));
        assert_eq!(hook(&sandbox), "");
        assert!(
            sandbox
                .read("~/.local/state/ctxsup/ctxsup.log")
                .contains(cause),
            "{cause}"
        );
        for file in sandbox
            .path("~/.local/state/ctxsup")
            .read_dir()
            .unwrap()
            .flatten()
        {
            let kept = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default())
                .into_owned();
            assert!(
                !kept.contains(KEY) && !kept.contains("zanzibar"),
                "{cause}: {file:?}"
            );
        }
    }
}

#[test]
fn on_failure_local_falls_back_and_says_so() {
    let sandbox = project(
        &serve(|_, stream| respond(stream, 500, b"")).0,
        "timeout_ms = 30000\non_failure = 'local'",
    );
    let outcome = sandbox.run(&["select", PROMPT]);
    assert!(
        outcome.stdout.contains("docs/migrations.md") && outcome.stderr.contains("answered 500"),
        "{outcome:?}"
    );
}

#[test]
fn structured_output_is_asked_for_only_when_configured_and_admits_only_candidates() {
    let (url, requests) = saying("{\"result\": []}");
    let format = |settings: &str| {
        project(&url, &format!("timeout_ms = 30000\n{settings}")).ok(&["select", PROMPT]);
        requests.try_recv().unwrap().body["response_format"].take()
    };
    assert_eq!(format(""), Value::Null);
    let admitted = &format("json_schema = true")["json_schema"]["schema"]["properties"]["result"]["items"]
        ["enum"];
    assert_eq!(admitted[0], json!("docs/migrations.md"));
    assert_eq!(admitted.as_array().unwrap().len(), 3);
}
