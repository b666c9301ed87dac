//! Takes one request from its headers to its answer.

use std::net::SocketAddr;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use avrel_client::serving::{Handler, read_body};
use http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use http::request::Parts;
use http::{HeaderMap, Method, Response, StatusCode};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::answers::Answers;
use super::freshness::Freshness;
use super::metrics::Metrics;
use super::writer::Writer;
use super::{Options, guards};
use crate::access::Actor;
use crate::api::{self, Effort, Request};
use crate::errors::{ApiError, Result};
use crate::{Credentials, Registry, ui};

/// While the store is down, a read by id waits this long before it is answered from memory.
const LONGEST_WAIT_BY_ID: Duration = Duration::from_secs(1);

pub(super) struct Service {
    pub options: Options,
    registry: Arc<Registry>,
    credentials: Option<RwLock<Arc<Credentials>>>,
    anonymous: Arc<Actor>,
    freshness: Freshness,
    metrics: Metrics,
    /// Guessing at passwords gets one core, however many try.
    hashing: Semaphore,
    writer: Writer,
    answers: Answers,
}

/// What is known of a request, for the log and the counters.
#[derive(Default)]
struct Trace {
    actor: Option<Arc<Actor>>,
    is_write: bool,
}

impl Service {
    pub(super) fn new(registry: Registry, mut options: Options, writer: Writer) -> Service {
        Service {
            credentials: options.credentials.take().map(|credentials| RwLock::new(Arc::new(credentials))),
            options,
            registry: Arc::new(registry),
            anonymous: Arc::new(Actor::anonymous()),
            freshness: Freshness::new(),
            metrics: Metrics::default(),
            hashing: Semaphore::new(1),
            writer,
            answers: Answers::new(),
        }
    }

    pub(super) fn log(&self, level: &str, message: &str, mut fields: Value) {
        fields["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        (fields["level"], fields["message"]) = (level.into(), message.into());
        (self.options.log)(&fields.to_string());
    }

    /// Picks up changes to the file, so that a user can be added or shut out without a restart.
    pub(super) async fn watch_credentials(self: Arc<Self>) {
        let (Some(slot), mut was_broken) = (&self.credentials, false) else { return };
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let reloaded = slot.read().unwrap_or_else(PoisonError::into_inner).reload();
            match reloaded.inspect(|_| was_broken = false) {
                Ok(None) => {}
                Ok(Some(credentials)) => {
                    *slot.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(credentials);
                    self.log("info", "reloaded the credentials", json!({}));
                }
                Err(_) if std::mem::replace(&mut was_broken, true) => {}
                Err(error) => {
                    self.log("error", "keeping the earlier credentials", json!({"reason": error.to_string()}))
                }
            }
        }
    }
}

impl Handler for Service {
    fn cannot_accept(&self, error: &std::io::Error) {
        self.log("error", "cannot accept a connection", json!({"reason": error.to_string()}));
    }

    async fn handle(
        self: Arc<Self>,
        request: hyper::Request<Incoming>,
        peer: SocketAddr,
    ) -> Response<Full<Bytes>> {
        let (started, mut trace) = (Instant::now(), Trace::default());
        let (head, body) = request.into_parts();
        if head.uri.path() == "/ui" {
            // Pages refer to each other from inside the folder, so that a proxy may put them under any path.
            return Response::builder()
                .status(StatusCode::FOUND)
                .header("location", "ui/")
                .body(Full::default())
                .unwrap_or_default();
        }
        let result = self.answer(&head, body, &mut trace).await;
        let status = result.as_ref().map_or_else(ApiError::status, |_| 200);
        self.metrics.record(trace.is_write, status, started.elapsed());
        if trace.is_write || self.options.log_reads || !matches!(status, 200 | 404) {
            let mut fields = json!({"method": head.method.as_str(), "path": head.uri.path(), "status": status, "peer": peer.ip(), "ms": started.elapsed().as_millis() as u64});
            fields["user"] = trace.actor.map(|actor| actor.name.clone()).into();
            // Other messages can quote a schema, which is not for the log.
            fields["reason"] =
                result.as_ref().err().filter(|_| status >= 500).map(|error| error.message.clone()).into();
            self.log(if status >= 500 { "error" } else { "info" }, "request", fields);
        }
        let is_page = page_name(&head).is_some();
        let (media_type, body) = result.unwrap_or_else(|error| match is_page {
            true => (ui::HTML, avrel_pages::registry::failure(status, &error.message).into()),
            false => (guards::MEDIA_TYPES[0], serde_json::to_vec(&error).unwrap_or_default().into()),
        });
        let mut response = Response::new(Full::new(body));
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        if is_page {
            guards::protect_page(response.headers_mut());
        }
        if status == 401 {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"avrel\""));
        }
        response
    }
}

impl Service {
    async fn answer(
        self: &Arc<Self>,
        head: &Parts,
        body: Incoming,
        trace: &mut Trace,
    ) -> Result<(&'static str, Bytes)> {
        if head.uri.path() == "/health" {
            self.catch_up().await.map_err(|_| ApiError::new(503, "The store cannot be reached."))?;
            return Ok(("application/json", r#"{"status":"ok"}"#.into()));
        }
        let actor = trace.actor.insert(self.authenticate(&head.headers).await?).clone();
        if head.uri.path() == "/metrics" {
            return Ok(("text/plain; version=0.0.4", self.metrics.render(&self.registry.state()).into()));
        }
        if let Some(name) = page_name(head).map(str::to_owned) {
            let (request, registry) = (
                Request::new(head.method.clone(), head.uri.clone(), self.read(body).await?),
                self.registry.clone(),
            );
            self.catch_up().await?;
            let page = spawn_blocking(move || ui::answer(&registry, &actor, &name, &request)).await;
            return page
                .map_err(|_| ApiError::new(500, "Internal Server Error"))?
                .map(|(media_type, text)| (media_type, text.into()));
        }
        let media_type = guards::negotiate(&head.headers)?;
        let request = Request::new(head.method.clone(), head.uri.clone(), self.body(head, body).await?);
        let effort = api::effort(&request);
        trace.is_write = effort == Effort::Write;
        let body = match effort {
            Effort::Quick => {
                self.catch_up().await.and_then(|()| self.answers.get(&self.registry, &actor, &request))?
            }
            Effort::ById => self.by_id(&actor, &request).await?,
            Effort::Slow | Effort::Write => self.off_thread(&head.headers, actor, request, effort).await?,
        };
        Ok((media_type, body))
    }

    async fn by_id(&self, actor: &Arc<Actor>, request: &Request) -> Result<Bytes> {
        if !self.registry.is_shared() {
            return self.answers.get(&self.registry, actor, request);
        }
        let fresh = tokio::time::timeout(LONGEST_WAIT_BY_ID, self.catch_up()).await;
        match (self.answers.get(&self.registry, actor, request), fresh) {
            // "Not found" must never be said on stale knowledge.
            (Err(_), Ok(Err(failure))) => Err(failure),
            (Err(_), Err(_)) => {
                self.catch_up().await.and_then(|()| self.answers.get(&self.registry, actor, request))
            }
            (answer, _) => answer,
        }
    }

    async fn off_thread(
        &self,
        headers: &HeaderMap,
        actor: Arc<Actor>,
        request: Request,
        effort: Effort,
    ) -> Result<Bytes> {
        if effort == Effort::Write {
            guards::refuse_browser_write(headers)?;
        }
        self.catch_up().await?;
        let registry = self.registry.clone();
        let work = move || api::answer(&registry, &actor, &request).map(Bytes::from);
        let answered = if effort == Effort::Write {
            self.writer.run(work).await
        } else {
            spawn_blocking(work).await.ok()
        };
        answered.unwrap_or_else(|| Err(ApiError::new(500, "Internal Server Error")))
    }

    async fn catch_up(&self) -> Result<()> {
        if self.registry.is_shared() { self.freshness.ensure(&self.registry).await } else { Ok(()) }
    }

    async fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Actor>> {
        let Some(slot) = &self.credentials else {
            return if self.options.allow_anonymous { Ok(()) } else { guards::refuse_foreign_host(headers) }
                .map(|()| self.anonymous.clone());
        };
        let unauthorized =
            || ApiError::new(40101, "Unauthorized: send a user and password, or a bearer token.");
        let credentials = slot.read().unwrap_or_else(PoisonError::into_inner).clone();
        let header = headers.get(AUTHORIZATION).ok_or_else(unauthorized)?.clone();
        if let Some(actor) =
            credentials.known(header.as_bytes()).or_else(|| credentials.verify(header.as_bytes(), false))
        {
            return Ok(actor);
        }
        let _turn = self.hashing.acquire().await;
        let verify = move || {
            credentials.known(header.as_bytes()).or_else(|| credentials.verify(header.as_bytes(), true))
        };
        spawn_blocking(verify).await.ok().flatten().ok_or_else(unauthorized)
    }

    async fn body(&self, head: &Parts, body: Incoming) -> Result<Bytes> {
        if !matches!(head.method, Method::POST | Method::PUT) {
            return Ok(Bytes::new());
        }
        guards::check_content_type(&head.headers)?;
        self.read(body).await
    }

    async fn read(&self, body: Incoming) -> Result<Bytes> {
        let read = read_body(body, self.options.max_request_bytes, self.options.client_timeout).await;
        read.map_err(|(status, reason)| ApiError::new(status.into(), reason))
    }
}

fn page_name(head: &Parts) -> Option<&str> {
    head.uri.path().strip_prefix("/ui/")
}
