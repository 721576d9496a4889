//! What is hidden, and what must stay readable.

use mask::mask;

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
        "echo @ | docker login -u me --password-stdin",
        "printf '%s' \"@\" | \\\n helm registry login x.io --password-stdin",
        "echo -n '@' | gh auth login --with-token",
        "echo @ | sudo -S make install",
        "echo @ | gh secret set DEPLOY",
        "gh secret set DEPLOY --body @",
        "gh secret set API_KEY -R a/b -b \"@\"",
        "az keyvault secret set --name db --value @",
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
        "echo $TOKEN | docker login --password-stdin",
        "echo hello | prettier --stdin-filepath a.ts",
        "gh secret set API_KEY --body \"$KEY\"",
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
fn names_and_descriptions_are_left_alone() {
    let lines = [
        "Password is 8-64 characters",
        "the password is base64-encoded",
        "auth is auth0-react",
        "git switch sk-1234-fix-login",
        "git switch sk-1234-fix-login-page-v2",
        "const STORAGE_KEY = \"todo-items\";",
        "CACHE_KEY = \"user-profile-cache-v2\"",
        "SORT_KEY=createdAtDescending",
        "TOKEN_URL=https://x.io/oauth2/v1/token",
        "PASSWORD_MIN_LENGTH=1200",
        "DB_PASSWORD: SecretStr",
        "--- PASS: TestLogin2",
        "pass=1200 fail=0",
        "BYPASS=everything",
    ];
    for line in lines {
        assert_eq!(mask(line), line);
    }
}

#[test]
fn a_name_may_be_short_joined_or_qualified() {
    let hex = "9f86d081884c7d659a2feaa0c55ad015";
    let cases = [
        ("JWT_SECRET_PROD=@", hex),
        ("JWT_SECRET=@", "supersecret"),
        ("API_KEY_EUROPE=@", hex),
        ("db_password_staging: @", "letmein"),
        ("POSTGRES_PASSWORD: @", "SuperSecretPass"),
        ("DBPASS=@", "letmein"),
        ("echo @ | docker login --password-stdin", "letmein"),
        ("gh secret set API_KEY --body @", "letmein"),
        ("auth: { user: \"me\", pass: \"@\" }", "letmein"),
        ("smtpPass = '@'", "letmein"),
        ("API_KEY=@", "my-secret-key-123"),
        ("my password is @", "correct-horse-9"),
    ];
    for (form, secret) in cases {
        assert_eq!(mask(&form.replace('@', secret)), form.replace('@', "[masked]"));
    }
}
