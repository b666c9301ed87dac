use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use avrel::codec::json::{Encoding, ToJson};
use avrel::codec::typed::message;
use avrel::compiler::Contents;
use avrel::rpc::{self, Client, Examples, Fault, Options, ServerOptions, Service, Thrown};
use avrel::schema::json::Json;
use avrel::schema::{Limits, TypeId};
use avrel::{DatumReader, Protocol};

use crate::connect::variable;
use crate::data::{JsonInput, LimitArgs};
use crate::failure::{Failure, Outcome, note, print};
use crate::files;
use crate::serving::{RequestArgs, address};
use crate::sources::Include;

/// Make and answer the calls of an Avro protocol, over HTTP
#[derive(clap::Subcommand)]
pub enum Command {
    Call(CallArgs),
    Serve(ServeArgs),
}

/// Call a server, and print its response or the error that it declares
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  avrel rpc call http://localhost:9090 calculator.avdl add '{\"a\": 1, \"b\": 2}'"
)]
pub struct CallArgs {
    /// The server [credentials: AVREL_RPC_USER as user:password, or AVREL_RPC_TOKEN]
    url: String,
    /// An .avpr or .avdl file, which may be another version than the server's
    protocol: PathBuf,
    /// The name of the message
    message: String,
    /// The parameters as one object, or - for standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    request: String,
    /// A PEM file of the certificates to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// How long to wait for the answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    json: JsonInput,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Answer calls from examples or with random data, and print each call
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel rpc serve calculator.avdl --examples answers.jsonl")]
pub struct ServeArgs {
    /// An .avpr or .avdl file
    protocol: PathBuf,
    /// JSON objects, each with "message", perhaps "request", and "response" or "error"
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// The same seed gives the same random responses
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The address and port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9090", value_parser = address)]
    listen: SocketAddr,
    #[command(flatten)]
    requests: RequestArgs,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Call(args) => call(args),
        Command::Serve(args) => serve(args),
    }
}

fn protocol(include: &Include, path: &Path) -> Outcome<Protocol> {
    match include.contents(path, "stdin")? {
        Contents::Protocol(protocol) => Ok(protocol),
        _ => Err(Failure::Message(format!("{} is not a protocol", path.display()))),
    }
}

fn to_json(
    protocol: &Protocol,
    ty: TypeId,
    datum: &[u8],
    encoding: Encoding,
    limits: Limits,
) -> avrel::codec::Result<String> {
    ToJson::new(&DatumReader::new(&protocol.schema(ty)).with_limits(limits), encoding).decode(datum)
}

fn call(args: CallArgs) -> Outcome {
    let (protocol, limits) = (protocol(&args.include, &args.protocol)?, args.limits.get());
    let message = message(&protocol, &args.message)?;
    let text = if args.request == "-" { std::io::read_to_string(std::io::stdin())? } else { args.request };
    let request = args
        .json
        .reader(&protocol.schema(message.request), &args.limits)
        .encode(text.trim_start_matches('\u{feff}'));
    let mut options = Options::default();
    (options.ca_file, options.timeout) = (args.ca_file, std::time::Duration::from_secs(args.timeout));
    (options.basic, options.token) = (variable("AVREL_RPC_USER"), variable("AVREL_RPC_TOKEN"));
    let show =
        |ty, datum: &[u8]| print(&(to_json(&protocol, ty, datum, args.json.encoding.get(), limits)? + "\n"));
    match Client::with_options(&args.url, &protocol, &options, limits)?
        .call(&args.message, &request.map_err(|error| error.in_file("the parameters"))?)
    {
        Ok(_) if message.one_way => Ok(()),
        Ok(response) => show(message.response, &response),
        Err(Fault::Declared(Thrown { index, datum })) => {
            show(message.errors[index], &datum)?;
            Err(Failure::Message(format!(
                "the call failed with {}",
                protocol.graph()[message.errors[index]].label()
            )))
        }
        Err(fault) => Err(Failure::Message(fault.to_string())),
    }
}

struct Logged(Examples, Limits);

impl Service for Logged {
    fn protocol(&self) -> &Protocol {
        self.0.protocol()
    }

    fn call(&self, name: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>> {
        let json = to_json(
            self.protocol(),
            message(self.protocol(), name)?.request,
            request,
            Encoding::Plain,
            self.1,
        )?;
        _ = print(&format!("{{\"message\":{},\"request\":{json}}}\n", Json::from(name)));
        self.0.call(name, request)
    }
}

fn serve(args: ServeArgs) -> Outcome {
    let (mut examples, mut options) = (
        Examples::new(&protocol(&args.include, &args.protocol)?, args.seed),
        ServerOptions::new(args.listen),
    );
    if let Some(path) = &args.examples {
        examples.add(files::open(path)?).map_err(|error| error.in_file(files::name(path)))?;
    }
    (options.max_request_bytes, options.client_timeout) = args.requests.size_and_time();
    options.limits = args.limits.get();
    let server = rpc::serve(Logged(examples, options.limits), options)?;
    note(&format!("Listening on {}", server.url()));
    Ok(server.wait_for_signal()?)
}
