//! Answers calls.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use avrel_codec::Result;
use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::typed::message;
use avrel_schema::Limits;
use avrel_schema::limits::MAX_REQUEST_BYTES;
use foldhash::HashMap;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};

use super::peer::Peer;
use super::wire::{self, Hash, Match, Offer, Reply};
use super::{CONTENT_TYPE, Fault, Server, Service, Thrown};
use crate::serving::{Handler, read_body};

/// Past this much text, clients' protocols are forgotten, and each sends its own again.
const MOST_PROTOCOL_BYTES: usize = 16 << 20;

/// How to serve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerOptions {
    /// Port 0 takes any free one.
    pub listen: SocketAddr,
    /// The largest body of a request.
    pub max_request_bytes: usize,
    /// How long a client may take to send a request, or stall on the answer.
    pub client_timeout: Duration,
    /// The limits on the data in a request.
    pub limits: Limits,
}

impl ServerOptions {
    /// The default limits.
    pub fn new(listen: SocketAddr) -> ServerOptions {
        ServerOptions {
            listen,
            max_request_bytes: MAX_REQUEST_BYTES,
            client_timeout: Duration::from_secs(30),
            limits: Limits::DEFAULT,
        }
    }
}

/// Starts serving at every path, on threads of its own. It is ready when this returns.
pub fn serve(
    service: impl Service + Send + Sync + 'static,
    options: ServerOptions,
) -> std::io::Result<Server> {
    let mut server =
        Server::bind(options.listen, None, options.client_timeout, options.limits.stack_bytes())?;
    let text = service.protocol().to_string();
    server.serve(Arc::new(Responder {
        hash: wire::hash(&text),
        text,
        service,
        options,
        clients: Mutex::default(),
    }));
    Ok(server)
}

struct Responder<S> {
    service: S,
    options: ServerOptions,
    text: String,
    hash: Hash,
    /// With the size of their texts.
    clients: Mutex<(HashMap<Hash, Arc<Peer>>, usize)>,
}

impl<S: Service + Send + Sync + 'static> Handler for Responder<S> {
    async fn handle(self: Arc<Self>, request: Request<Incoming>, _: SocketAddr) -> Response<Full<Bytes>> {
        let answer = async {
            // A web page cannot send this type to another site unasked.
            let is_avro = request
                .headers()
                .get(header::CONTENT_TYPE)
                .is_some_and(|it| it.as_bytes().starts_with(CONTENT_TYPE.as_bytes()));
            if request.method() != Method::POST || !is_avro || request.headers().contains_key(header::ORIGIN)
            {
                return Err((
                    400,
                    format!(
                        "This is an Avro RPC server. It takes a POST of {CONTENT_TYPE}, from anything but a web page."
                    ),
                ));
            }
            let body =
                read_body(request.into_body(), self.options.max_request_bytes, self.options.client_timeout)
                    .await?;
            let answered = tokio::task::spawn_blocking(move || self.respond(&body)).await;
            answered
                .map_err(|_| (500, "The service failed.".into()))?
                .map_err(|error| (400, error.to_string()))
        };
        let (status, media_type, body) = match answer.await {
            Ok(body) => (200, CONTENT_TYPE, body),
            Err((status, reason)) => (status, "text/plain; charset=utf-8", reason.into()),
        };
        let mut response = Response::new(Full::from(body));
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        response
    }
}

impl<S: Service> Responder<S> {
    fn respond(&self, body: &[u8]) -> Result<Vec<u8>> {
        let (request, limits) = (wire::unframe(body)?, &self.options.limits);
        let (mut input, mut out) = (Decoder::new(&request, limits), Encoder::new(Vec::new(), limits));
        let offer = Offer::read(&mut input)?;
        let client = self.client(&offer)?;
        let matched = match client {
            None => Match::None,
            Some(_) if offer.server_hash == self.hash => Match::Both,
            Some(_) => Match::Client,
        };
        Reply { matched, server: (matched != Match::Both).then_some((&self.text, self.hash)) }
            .write(&mut out);
        if let Some(client) = client {
            wire::skip_metadata(&mut input)?;
            let name = input.string()?;
            let outcome =
                if name.is_empty() { Ok(Vec::new()) } else { self.call(&client, name, input.rest()) };
            write_outcome(outcome, &mut out);
        }
        Ok(wire::frame(out.as_bytes()))
    }

    fn client(&self, offer: &Offer) -> Result<Option<Arc<Peer>>> {
        let known = || self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(text) = offer.client_protocol else { return Ok(known().0.get(&offer.client_hash).cloned()) };
        // It is kept under its true hash, so that no client can speak for another.
        let client = Arc::new(Peer::parse(text, wire::hash(text), self.options.limits)?);
        let mut known = known();
        if known.1 > MOST_PROTOCOL_BYTES {
            *known = Default::default();
        }
        known.1 += text.len() + 1_000;
        known.0.insert(client.hash, client.clone());
        Ok(Some(client))
    }

    fn call(&self, client: &Peer, name: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>> {
        let protocol = self.service.protocol();
        let (ours, theirs) = (message(protocol, name)?, message(&client.protocol, name)?);
        self.service.call(name, &client.translate(request, theirs.request, &protocol.schema(ours.request))?)
    }
}

/// Every message's union of errors starts with `string`.
fn write_outcome(outcome: Result<Vec<u8>, Fault<Thrown>>, out: &mut Encoder) {
    wire::no_metadata(out);
    out.boolean(outcome.is_err());
    let mut write_text = |text: &str| {
        out.index(0);
        out.string(text);
    };
    match outcome {
        Err(Fault::Undeclared(text)) => write_text(&text),
        Err(Fault::Failed(error)) => write_text(&error.to_string()),
        Err(Fault::Declared(thrown)) => {
            out.index(thrown.index + 1);
            out.fixed(&thrown.datum);
        }
        Ok(response) => out.fixed(&response),
    }
}
