use checkpoint::mask;

use super::*;

/// All that a checkpoint method sends, stores or recalls.
fn everything_shown(draft: &Draft, query: &str) -> String {
    let (history, entries) = (draft.history(), draft.entries());
    let classifier = checkpoint::classifier::Job::new(&history, &entries, history.len(), "", 32_000).unwrap();
    let transcript = classifier.transcript(8000);
    let checkpoint = draft.render(|options| Options { focus: "detail", transcript: Some(&transcript), ..options });
    let opened = (0..history.len()).map(|at| json!({"expand": [Draft::id(at)]}));
    let recalled = opened.chain([json!({"query": query})]).filter_map(|arguments| draft.recall(arguments).ok());
    let sent = format!("{}{}", draft.job(LIMITS).request().user, json!(classifier.batches()));
    recalled.fold(format!("{}{}{sent}", checkpoint.summary, checkpoint.details.to_json()), |all, it| all + &it.text)
}

#[test]
fn credentials_are_masked() {
    // Put together here, so that no scanner takes this file for a leak.
    let body = "Ab3dEf6hIj9lMn2pQr5tUv8xYz1bCd4fGh7j";
    let tokens =
        ["sk-ant-api03-", "ghp_", "github_pat_", "xoxb-", "AKIA", "AIza", "hf_", "npm_", "glpat-", "eyJhbGci."];
    for prefix in tokens {
        assert_eq!(mask(&format!("key ({prefix}{body}) ok")), "key ([masked]) ok", "{prefix}");
    }
    let forms = [
        "export OPENAI_API_KEY=@",
        "STRIPE_KEY=@",
        "{\"clientSecret\": \"@\"}",
        "{\\\"token\\\":\\\"@\\\"}",
        "password: @",
        "db_pass = '@'",
        "my password is @",
        "login --token @ -v",
        "https://x.io/a?access_token=@&b=1",
        "redis://:@@host",
        "-H \"Authorization: Bearer @\"",
        "Authorization: Basic @",
        "curl -u me:@ x.io",
        "-----BEGIN RSA PRIVATE KEY-----@-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----@",
        "setx API_KEY @",
        "Server=db;Pwd=@;Port=1",
        "<password>@</password>",
        "<add key=\"ApiKey\" value=\"@\" />",
        "- name: DB_PASSWORD\n  value: @",
        "**Password:** @",
        "my API key is @",
        "os.environ[\"SECRET_KEY_2\"] = \"@\"",
        "const apiKey: string = \"@\";",
        "密码是@，别告诉别人",
        "Пароль: @",
        "mysql -uroot -p@ shop",
        "docker login -u me \\\n -p @",
        "CREATE USER a IDENTIFIED BY '@'",
        "https://@@x.io/a.git",
        "https://x.io/a?v=1&sig=@",
        "https://hooks.slack.com/services/@",
    ];
    for form in forms {
        let masked = form.replacen('@', "[masked]", 1);
        assert_eq!(mask(&form.replacen('@', body, 1)), masked);
        assert_eq!(mask(&masked), masked);
    }
    assert_eq!(mask("postgres://app:aB3/x9+Qz@db/main"), "postgres://app:[masked]@db/main");
    assert_eq!(mask("PGPASSWORD=letmein psql"), "PGPASSWORD=[masked] psql");
    assert_eq!(mask("DB_PASSWORD=a&b;пароль9 run"), "DB_PASSWORD=[masked] run");
    assert_eq!(mask(&format!("Cookie: a=1; id={body}")), "Cookie: [masked]");
    assert_eq!(mask(&format!("KEY-sk-{body}")), "KEY-[masked]");
    assert_eq!(mask(&format!("token={} ok", body.repeat(200))), "token=[masked] ok");
    let cut_short = format!("-----BEGIN PRIVATE KEY-----\n{body}\n{}", &body[..12]);
    assert_eq!(mask(&cut_short), "-----BEGIN PRIVATE KEY-----[masked]");
    let numbered = format!("1\t-----BEGIN PRIVATE KEY-----\n2\t{body}\n3\t{body}\n(more lines follow)");
    assert_eq!(mask(&numbered), "1\t-----BEGIN PRIVATE KEY-----[masked]\n(more lines follow)");
}

#[test]
fn code_about_credentials_is_left_alone() {
    let code = [
        "password: string;",
        "let token = lexer.next_token();",
        "apiKey: config.oauth2.apiKey,",
        "API_KEY=$OPENAI_KEY",
        "max_tokens: 100000000",
        "if token == other1234 {",
        "Token::Ident123456",
        "task-management-service-2024",
        "https://host:8080/a@b",
        "http://localhost:$PORT/v1/@vite",
        "http://[::1]/v1/@me",
        "secret = os.environ[\"SECRET1\"]",
        "connect(password=password)",
        "the password is wrong",
        "PWD=/home/user1/app",
        "<li key=\"550e8400-e29b-41d4-a716-446655440000\">",
        "docker run --name mysql -p3306:3306 mysql",
        "the token oauth2ClientCredentials",
        "密码错误，请重试3次",
    ];
    for line in code {
        assert_eq!(mask(line), line);
    }
}

#[test]
fn a_key_is_in_nothing_that_is_sent_stored_or_recalled() {
    let key = format!("sk-proj-{}", "leakyValue_9x".repeat(3));
    let mut draft = Draft::default();
    draft
        .user(&format!("Use {key} for this detail"))
        .read(".env", &format!("A={key}\nDB_PASSWORD=leaky_value\ndetail"));
    draft.bash(&format!("deploy {key}"), &format!("error: bad key sk-\u{1b}[1m{}", &key[3..]), 1);
    draft.bash("env", &format!("{}{key}", "x ".repeat(24_570)), 0);
    draft.tool("login", json!({"password": "leaky_value"}), "denied", true).assistant(&format!("I used {key}."));
    draft.tool("login", json!({"password": "Bob leaky"}), "denied", true);
    draft.bash("dump", &format!("{}sk-leakyValue_9x9x9x9x9x {}", "x ".repeat((128 << 10) - 8), "y ".repeat(9)), 0);
    draft.compaction(&format!("The key is {key}"), 1, Value::Null);
    check(&everything_shown(&draft, "leaky"), &["[masked]", "Nothing matches"], &["leaky"]);
}

#[test]
fn what_is_hidden_from_the_model_stays_hidden() {
    let mut draft = Draft::default();
    draft.user("hiddenOne detail").bash("make hiddenTwo > hiddenFile", "error: hiddenThree detail", 1);
    draft.edit(0, Some("Replaced")).edit(1, None).edit(2, Some("error: redacted"));
    draft.message(json!({"role": "bashExecution", "command": "hiddenFour", "output": "hiddenFive", "exitCode": 1, "excludeFromContext": true}));
    draft.reply(json!([{"type": "thinking", "thinking": "hiddenSix"}, {"type": "text", "text": "Said"}]), "stop");
    draft.custom("other", json!({"note": "hiddenSeven"})).message(json!({"role": "system", "content": "hiddenEight"}));
    check(&everything_shown(&draft, "hidden"), &["Replaced", "redacted", "Said", "Nothing matches"], &["hidden"]);
}

#[test]
fn only_our_own_edit_leaves_the_original_open() {
    let mut draft = Draft::default();
    draft.user("The original").record(Record::OwnEdit { target: Draft::id(0) }).edit(0, Some("Excerpt"));
    check(&draft.recall(json!({"expand": [Draft::id(0)]})).unwrap().text, &["The original"], &[]);
    check(&everything_shown(draft.edit(0, Some("Redacted")), "original"), &["Redacted"], &["The original"]);
}

#[test]
fn an_extension_s_message_is_never_the_user_s() {
    let mut draft = Draft::default();
    draft.user("Wait for my word").assistant("Waiting.").record(Record::from_extension("go ahead")).user("go ahead");
    let digest = draft.digest();
    check(section(&digest, "The user's"), &["Wait for my word"], &["go ahead"]);
    check(&digest, &["An extension, not the user, sent: go ahead"], &["live request"]);
    check(&draft.job(LIMITS).request().user, &["EXTENSION, not the user: go ahead"], &["USER: go ahead"]);
    check(section(&draft.user("go ahead").digest(), "The live request"), &["go ahead"], &[]);
}
