//! An HTTP server that keeps slow clients from holding its connections.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;

/// Further clients wait in the listen queue.
const MAX_CONNECTIONS: usize = 10_000;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

/// Answers requests.
pub trait Handler: Send + Sync + 'static {
    /// Answers one.
    fn handle(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: SocketAddr,
    ) -> impl Future<Output = Response<Full<Bytes>>> + Send;

    /// Learns that a connection could not be accepted. The server goes on.
    fn cannot_accept(&self, _: &io::Error) {}
}

/// A running server. Dropping it lets the requests in progress finish, and stops it.
pub struct Listener {
    url: String,
    patience: Duration,
    bound: Option<(TcpListener, Option<TlsAcceptor>)>,
    running: Option<(oneshot::Sender<()>, tokio::task::JoinHandle<()>)>,
    runtime: Runtime,
}

impl Listener {
    /// `tls` has the PEM files of a certificate chain and its key. `patience` is how long a client may stall.
    pub fn bind(
        address: SocketAddr,
        tls: Option<(&Path, &Path)>,
        patience: Duration,
        stack_bytes: usize,
    ) -> io::Result<Listener> {
        let tls = tls.map(|(chain, key)| acceptor(chain, key)).transpose()?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .enable_all()
            .max_blocking_threads(32)
            .thread_stack_size(stack_bytes.max(8 << 20))
            .build()?;
        let listener = runtime.block_on(async { listen(address) });
        let listener =
            listener.map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}")))?;
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        Ok(Listener { url, patience, bound: Some((listener, tls)), running: None, runtime })
    }

    /// Starts answering, on threads of its own.
    pub fn serve(&mut self, handler: Arc<impl Handler>) {
        if let Some((listener, tls)) = self.bound.take() {
            let (stop, stopped) = oneshot::channel();
            self.running =
                Some((stop, self.runtime.spawn(accept(listener, tls, handler, self.patience, stopped))));
        }
    }

    /// Runs a task for as long as the server.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(task);
    }

    /// Its address, as a client needs it.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Waits for the requests in progress, and takes no more.
    pub fn stop(&mut self) {
        if let Some((stop, accepting)) = self.running.take() {
            drop(stop);
            _ = self.runtime.block_on(accepting);
        }
    }

    /// Blocks until the process is interrupted or told to terminate.
    pub fn wait_for_signal(&self) -> std::io::Result<()> {
        self.runtime.block_on(async {
            #[cfg(unix)]
            {
                let mut terminate =
                    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
                tokio::select! { result = tokio::signal::ctrl_c() => result, _ = terminate.recv() => Ok(()) }
            }
            #[cfg(not(unix))]
            tokio::signal::ctrl_c().await
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A whole body, or the status and reason to refuse it with.
pub async fn read_body(body: Incoming, limit: usize, patience: Duration) -> Result<Bytes, (u16, String)> {
    let too_large = || (413, format!("The request is larger than the limit of {limit} bytes."));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match timeout(patience, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err((400, "The body of the request was cut short.".into())),
        Err(_) => Err((408, "The body of the request did not arrive in time.".into())),
    }
}

fn acceptor(chain: &Path, key: &Path) -> io::Result<TlsAcceptor> {
    let unreadable =
        |path: &Path, error| io::Error::other(format!("cannot read {}: {error}", path.display()));
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(chain, error))?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, error))?;
    let config = rustls::ServerConfig::builder_with_provider(crate::tls_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, private));
    Ok(Arc::new(
        config.map_err(|error| {
            io::Error::other(format!("cannot use {} and its key: {error}", chain.display()))
        })?,
    )
    .into())
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4_096)
}

async fn accept(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    service: Arc<impl Handler>,
    patience: Duration,
    mut stopped: oneshot::Receiver<()>,
) {
    let (graceful, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let next = async { (room.clone().acquire_owned().await, listener.accept().await) };
        let (permit, accepted) = tokio::select! { next = next => next, _ = &mut stopped => break };
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                // Usually the process is out of file descriptors, until some connection ends.
                service.cannot_accept(&error);
                sleep(Duration::from_millis(200)).await;
                continue;
            }
        };
        let (service, tls, watcher) = (service.clone(), tls.clone(), graceful.watcher());
        tokio::spawn(async move {
            _ = stream.set_nodelay(true);
            let stream = Impatient { stream, patience, stalled: None };
            match tls {
                None => serve(stream, peer, service, patience, watcher).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(patience, tls.accept(stream)).await {
                        serve(stream, peer, service, patience, watcher).await;
                    }
                }
            }
            drop(permit);
        });
    }
    drop(listener);
    _ = timeout(SHUTDOWN_GRACE, graceful.shutdown()).await;
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    service: Arc<impl Handler>,
    patience: Duration,
    watcher: Watcher,
) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(64 << 10);
    let handler = hyper::service::service_fn(move |request| {
        let answer = service.clone().handle(request, peer);
        async { Ok::<_, !>(answer.await) }
    });
    _ = watcher.watch(builder.serve_connection(TokioIo::new(stream), handler)).await;
}

/// A stream whose writes fail once the other side has taken nothing for too long.
struct Impatient {
    stream: TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl Impatient {
    fn watch<T>(&mut self, context: &mut Context, written: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        ready!(self.stalled.get_or_insert_with(|| Box::pin(sleep(self.patience))).as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.watch(context, written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
