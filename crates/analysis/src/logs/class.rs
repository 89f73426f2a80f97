//! The classes of fault that a line of a log can name, by the words that common runtimes and clients print for them.

use objects::text::{mentions, pattern};
use serde::{Deserialize, Serialize};

/// This is stored in snapshot files: classes may be added, never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    UnresolvedName,
    /// A host name with an `@` in it, which comes from a password that was not escaped in a URL.
    StrayAtSign,
    RefusedConnection,
    TimedOutConnection,
    /// Another service fails or cannot be reached, and the line does not say how.
    UnavailablePeer,
    RefusedCredentials,
    MissingRight,
    Certificate,
    /// One end speaks TLS and the other does not.
    WrongScheme,
    ReadOnlyServer,
    /// A server has no memory or disk left for what it is sent.
    FullStore,
    FullServer,
    PortInUse,
    PrivilegedPort,
    MissingFile,
    ReadOnlyFile,
    ForbiddenFile,
    FullDisk,
    WrongArchitecture,
    OutOfMemory,
    BadSetting,
    /// A setting holds an address of the form `tcp://…`, as those do that the kubelet adds for each Service.
    ServiceLink,
}

/// The fragments of each class, in lower case and separated by `|`. The first row that matches decides, so the more
/// specific rows come first.
const FRAGMENTS: [(Class, &str); 25] = [
    (Class::BadSetting, "could not resolve placeholder|failed to bind properties|unknown database"),
    (Class::ForbiddenFile, "unauthorizedaccess"),
    (
        Class::ReadOnlyServer,
        "read-only option|read only replica|read-only replica|read-only transaction|read only transaction|\
         readonly you can't|notwritableprimary|not master|cluster_block_exception|\
         database is read-only|database is in read-only|readonly database|readonlyerror",
    ),
    (Class::FullStore, "misconf |oom command not allowed|database space exceeded|database or disk is full"),
    (
        Class::FullServer,
        "too many connections|too many clients|max number of clients|connection slots are reserved|\
         'max_user_connections'|many connection errors|no more connections allowed",
    ),
    (
        Class::RefusedCredentials,
        "authentication failed|access denied for user|wrongpass|noauth |invalid password|wrong password|\
         invalid credentials|bad credentials|login failed|invalid username|unauthorized|invalidaccesskeyid|\
         signaturedoesnotmatch|invalid api key|invalid token|access_refused|auth failed|no pg_hba.conf entry|\
         no password supplied|authenticationerror|authentication required|unauthenticated",
    ),
    (
        Class::Certificate,
        "x509:|certificate verify failed|certificate_verify_failed|certificate has expired|cert_has_expired|pkix path|\
         unknown authority|self-signed certificate|self signed certificate|bad certificate|certificateexpired|\
         unable to verify the first certificate|unable to get local issuer|does not match certificate|\
         no subject alternative|key values mismatch|private key does not match|remote certificate is invalid",
    ),
    (
        Class::UnresolvedName,
        "no such host|bad address '|name or service not known|name resolution|unknownhostexception|enotfound|eai_again|\
         could not resolve|can't resolve|cannot resolve|unable to resolve|failed to resolve|nxdomain|host not found|\
         could not translate host|dns resolution failed|name does not resolve|unknown mysql server host|unknown host|\
         unknown server host|server misbehaving|no address associated|unresolvedaddress|dial tcp: lookup |\
         no servers could be reached|server can't find|name resolver error|no resolvable bootstrap",
    ),
    (Class::PortInUse, "address already in use|eaddrinuse|address in use|was already in use|port is already"),
    (
        Class::RefusedConnection,
        "connection refused|connectionrefused|could not be established|econnrefused|\
         no route to host|network is unreachable|ehostunreach|host is unreachable",
    ),
    (
        Class::TimedOutConnection,
        "i/o timeout|connection timed out|connect timed out|etimedout|connecttimeout|connect timeout|download timed out|\
         operation timed out|timeout expired|sockettimeoutexception|connection timeout",
    ),
    (
        Class::WrongScheme,
        "http response to https client|wrong version number|wrong_version_number|does not look like a tls|\
         sent to https port|unrecognized ssl message|server does not support ssl|ssl is not enabled on the server",
    ),
    (Class::ServiceLink, ":tcp://|\"tcp://|'tcp://"),
    (
        Class::PrivilegedPort,
        "bind: permission denied|listen eacces|bindexception: permission|could not bind to address|bind() to ",
    ),
    (Class::WrongArchitecture, "exec format error"),
    (Class::ReadOnlyFile, "read-only file system|erofs"),
    (Class::FullDisk, "no space left|enospc|disk quota exceeded"),
    (Class::MissingRight, " is forbidden|403 forbidden|permission denied for |command denied|not authorized to"),
    (
        Class::ForbiddenFile,
        "permission denied|eacces|operation not permitted|accessdeniedexception|has wrong ownership",
    ),
    (
        Class::OutOfMemory,
        "outofmemory|out of memory|cannot allocate memory|memoryerror|too small maximum heap|insufficient memory",
    ),
    (
        Class::MissingFile,
        "no such file|enoent|filenotfound|nosuchfile|cannot find module|no module named|classnotfoundexception|\
         could not find or load main class|unable to access jarfile|command not found|: not found|file not found|\
         is a directory|eisdir",
    ),
    (
        Class::UnavailablePeer,
        "communications link failure|unabletoconnect|failed to connect|could not connect|can't connect|cannot connect|\
         unable to connect|connectexception|redisconnectionexception|connectionerror|connection is not available",
    ),
    (
        Class::BadSetting,
        "must be |is required|not set|invalid value|unknown flag|unknown option|unrecognized option|unknown directive|\
         unrecognized argument|flag provided but not defined|missing required|invalid config|numberformatexception|\
         invalid literal|invalid syntax|bad directive|config file|configuration file|environment variable|yaml: |\
         invalid option|invalid number|invalid port|unknown variable|parse config|parsing config",
    ),
    (Class::TimedOutConnection, "timed out"),
    (
        Class::UnavailablePeer,
        "unavailable|unreachable|not reachable|connect|deadline exceeded|timeout|upstream|bad gateway|rpc error|\
         giving up|gave up|waiting for|not ready|no response|not respond|is down",
    ),
];

/// Words by which a line shows that a connection or a timeout in it is no failed call. It is a name in the program's
/// code, or the connection of one of the program's own clients.
const NO_CALLS: [&str; 8] = [
    "nullpointer",
    "nullreference",
    "typeerror",
    "attributeerror",
    "keyerror",
    "accepting",
    "closing ",
    "client connection",
];

impl Class {
    /// The class of a line, which must be in lower case.
    pub(super) fn of(line: &str) -> Option<Class> {
        let row =
            FRAGMENTS.iter().find(|(_, fragments)| fragments.split('|').any(|fragment| starts_a_word(line, fragment)));
        match row.map(|&(class, _)| class)? {
            Class::UnresolvedName if pattern!(r"(?-u)[!-~]@[a-z0-9]").is_match(line) => Some(Class::StrayAtSign),
            Class::UnavailablePeer | Class::TimedOutConnection if mentions(line, &NO_CALLS) => None,
            class => Some(class),
        }
    }

    /// Whether the container fails to reach something, so that the cause may lie at the other end or on the way.
    pub fn is_about_reaching(self) -> bool {
        use Class::{RefusedConnection, TimedOutConnection, UnavailablePeer, UnresolvedName};
        matches!(self, UnresolvedName | RefusedConnection | TimedOutConnection | UnavailablePeer)
    }

    /// Whether a line of this class may say which server it is about.
    pub(super) fn names_a_peer(self) -> bool {
        self.is_about_reaching()
            || self.is_about_server()
            || matches!(self, Class::RefusedCredentials | Class::Certificate)
    }

    /// Whether a server that was reached turns the container away for a reason of its own.
    pub fn is_about_server(self) -> bool {
        matches!(self, Class::ReadOnlyServer | Class::FullStore | Class::FullServer)
    }
}

/// Whether the line holds the fragment, and not just as the end of a word, as `FileNotFound` holds `ENOTFOUND`.
fn starts_a_word(line: &str, fragment: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphabetic();
    let follows_letter = |start: usize| line.get(..start).is_some_and(|before| before.ends_with(is_letter));
    line.contains(fragment)
        && line.match_indices(fragment).any(|(start, _)| !fragment.starts_with(is_letter) || !follows_letter(start))
}

/// A kind of server that a client's errors give away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    MySql,
    Postgres,
    Redis,
    Mongo,
    Amqp,
    Kafka,
}

impl Protocol {
    const SIGNS: [(Protocol, u16, &str); 6] = [
        (
            Protocol::MySql,
            3306,
            "mysql|mariadb|sqlstate[hy000]|access denied for user|read-only option|too many connections",
        ),
        (
            Protocol::Postgres,
            5432,
            "postgres|psql|psycopg|pq: |too many clients|read-only transaction|connection slots",
        ),
        (Protocol::Redis, 6379, "redis|wrongpass|noauth |read only replica|max number of clients|misconf |oom command"),
        (Protocol::Mongo, 27017, "mongo|notwritableprimary"),
        (Protocol::Amqp, 5672, "amqp|rabbit"),
        (Protocol::Kafka, 9092, "kafka"),
    ];

    /// The protocol that a text in lower case speaks of.
    pub fn of(text: &str) -> Option<Protocol> {
        let row = Protocol::SIGNS.iter().find(|(.., signs)| signs.split('|').any(|sign| text.contains(sign)));
        row.map(|&(protocol, ..)| protocol)
    }

    /// The protocol whose servers listen on this port by default.
    pub fn on_port(port: u16) -> Option<Protocol> {
        Protocol::SIGNS.iter().find(|&&(_, usual, _)| usual == port).map(|&(protocol, ..)| protocol)
    }
}
