use super::{Class, Digest, Trouble};

fn ending(log: &str) -> Trouble {
    Digest::of(log).ending.unwrap_or_else(|| panic!("no failure in {log}"))
}

fn addresses(trouble: &Trouble) -> String {
    Vec::from_iter(trouble.addresses.iter().map(ToString::to_string)).join(" ")
}

#[test]
fn the_innermost_exception_of_each_runtime_comes_first() {
    let java = "10:00:01 ERROR 1 --- [main] Start failed
org.example.StartException: Error creating bean 'pool'
\tat org.example.Beans.create(Beans.java:12)
Caused by: java.sql.SQLException: Access denied for user 'shop'@'10.0.0.4' (using password: YES)
\tat com.mysql.cj.Errors.create(Errors.java:129)
\t... 12 more";
    let python = r#"Traceback (most recent call last):
  File "/app/main.py", line 3, in <module>
    fail_if_missing(open("/etc/shop/keys.json"))
FileNotFoundError: [Errno 2] No such file or directory: '/etc/shop/keys.json'"#;
    let go = "panic: listen tcp :8080: bind: address already in use

goroutine 1 [running]:
main.main()
\t/src/main.go:14 +0x1d
exit status 2";
    let node = "node:events:497
      throw er; // Unhandled 'error' event
      ^

Error: getaddrinfo ENOTFOUND cache
    at GetAddrInfoReqWrap.onlookup [as oncomplete] (node:dns:107:26) {
  errno: -3008,
  code: 'ENOTFOUND',
}

Node.js v20.11.0";
    let dotnet = "Unhandled exception. System.InvalidOperationException: The host did not start.
 ---> System.IO.IOException: Read-only file system : '/app/keys'
   at System.IO.Directory.Create(String path)
   --- End of inner exception stack trace ---";
    for (log, class, start) in [
        (java, Class::RefusedCredentials, "Caused by: java.sql.SQLException"),
        (python, Class::MissingFile, "FileNotFoundError"),
        (go, Class::PortInUse, "panic: listen"),
        (node, Class::UnresolvedName, "Error: getaddrinfo"),
        (dotnet, Class::ReadOnlyFile, "---> System.IO"),
    ] {
        let trouble = ending(log);
        assert!(trouble.class == Some(class) && trouble.lines[0].starts_with(start), "{trouble:#?}");
    }
}

#[test]
fn a_structured_line_gives_its_message_and_its_error() {
    let log = r#"2026-01-01T00:00:00.000000000Z {"level":"fatal","msg":"no database","err":"dial tcp 10.0.0.7:5432: i/o timeout"}
2026-01-01T00:00:00.100000000Z {"level":"info","msg":"failed jobs: 0"}"#;
    let trouble = ending(log);
    assert_eq!(trouble.lines, ["no database: dial tcp 10.0.0.7:5432: i/o timeout"]);
    assert_eq!((trouble.class, addresses(&trouble).as_str()), (Some(Class::TimedOutConnection), "10.0.0.7:5432"));
}

#[test]
fn a_vague_last_line_is_explained_by_the_one_before() {
    let trouble = ending("WARN attempt 3: db:5432: connection refused\nFATAL database unavailable, giving up");
    assert_eq!((trouble.class, trouble.lines.len()), (Some(Class::RefusedConnection), 2));
    assert_eq!(ending("WARN cache:6379: connection refused\nFATAL the licence has run out").class, None);
}

#[test]
fn what_a_launcher_says_of_the_end_hides_no_reason() {
    let farewell = "INFO stopping\nINFO stopped\nINFO closed\nERROR: the server died, with exit code 78";
    assert_eq!(
        ending(&format!("ERROR the limit of 4 maps is too low\n{farewell}")).lines,
        ["ERROR the limit of 4 maps is too low"]
    );
    assert_eq!(ending(farewell).lines, ["ERROR: the server died, with exit code 78"]);
}

#[test]
fn the_host_that_cannot_be_reached_is_found() {
    for (line, expected) in [
        ("dial tcp: lookup db on 10.96.0.10:53: no such host", "db"),
        ("wget: bad address 'db.shop:5432'", "db.shop:5432"),
        ("curl: (6) Could not resolve host: db", "db"),
        ("error: could not translate host name \"db\" to address", "db"),
        ("[emerg] host not found in upstream \"api:80\" in /etc/nginx/nginx.conf:12", "api:80"),
        ("HTTPConnectionPool(host='api', port=80): Failed to establish a new connection: Connection refused", "api:80"),
        ("main.go:31: connect to db:5432 failed: connection refused", "db:5432"),
    ] {
        assert_eq!(addresses(&ending(line)), expected, "{line}");
    }
}

#[test]
fn a_calm_log_has_no_failure() {
    for log in [
        "error count: 0",
        "timeout=30s",
        "level=info msg=\"0 failed\"",
        "ERROR db: connection refused\nINFO connected",
        "",
    ] {
        assert_eq!(Digest::of(log).ending, None, "{log}");
    }
}

#[test]
fn an_error_recurs_only_while_it_goes_on() {
    let log: String =
        (1..=3).map(|minute| format!("2026-01-01T00:0{minute}:00.000000000Z ERROR too many connections\n")).collect();
    let trouble = Digest::of(&log).recurring.unwrap();
    let lasts_until = |time: &str| trouble.lasts_until(time.parse().ok());
    assert_eq!((lasts_until("2026-01-01T00:04:00Z"), lasts_until("2026-01-01T00:30:00Z")), (true, false));
    assert_eq!(Digest::of(&(log + &"INFO served\n".repeat(40))).recurring, None);
}

#[test]
fn no_line_is_stored_and_none_shows_a_secret() {
    let digest =
        Digest::of("FATAL MARKER cannot open postgres://ann:hunter2@db:5432/x password=hunter2: connection refused");
    let stored = serde_json::to_string(&digest).unwrap();
    assert!(!stored.contains("MARKER") && !format!("{digest:?}").contains("hunter2"), "{digest:?}");
}

#[test]
fn no_part_of_a_password_is_taken_for_a_host() {
    for log in
        ["Error: getaddrinfo ENOTFOUND w0rd@db", r#"panic: parse "postgres://…": invalid port ":w0rd" after host"#]
    {
        assert!(!format!("{:?}", Digest::of(log)).contains("w0rd"), "{log}");
    }
    assert_eq!(ending("java.net.UnknownHostException: w0rd@db").class, Some(Class::StrayAtSign));
}

#[test]
fn what_follows_or_resembles_a_failed_call_is_not_taken_for_one() {
    let shutdown = "ERROR Access denied for user 'shop'\nERROR de-register failed\njava.lang.IllegalStateException: Shutdown in progress";
    assert_eq!(ending(shutdown).class, Some(Class::RefusedCredentials));
    assert_eq!(ending(r#"java.lang.NullPointerException: "this.timeout" is null"#).class, None);
    assert_eq!(Digest::of(r#"10.0.0.1 "GET /?q=error+refused HTTP/1.1" 200"#).ending, None);
}

#[test]
fn the_message_of_a_rust_panic_and_the_client_in_a_trace_are_found() {
    let panic =
        ending("thread 'main' panicked at src/main.rs:12:5:\ncalled `Result::unwrap()`: kind: ConnectionRefused");
    assert!(panic.class == Some(Class::RefusedConnection) && panic.lines[0].starts_with("called"), "{panic:?}");
    let trace =
        ending("java.net.ConnectException: Connection refused\n\tat com.mysql.cj.Socket.connect(Socket.java:1)");
    assert_eq!(trace.protocol, Some(super::Protocol::MySql));
}
