//! Counters, in Prometheus's text format.

use std::fmt::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::state::State;

/// The upper bounds of the latency buckets, in microseconds.
const BOUNDS: [u64; 6] = [100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];

#[derive(Default)]
pub(super) struct Metrics {
    /// For reads, then for writes.
    kinds: [Counters; 2],
}

#[derive(Default)]
struct Counters {
    /// 2xx, 4xx and 5xx.
    by_status: [AtomicU64; 3],
    by_latency: [AtomicU64; BOUNDS.len() + 1],
    microseconds: AtomicU64,
}

impl Metrics {
    pub(super) fn record(&self, is_write: bool, status: u16, taken: Duration) {
        let (counters, taken) = (&self.kinds[usize::from(is_write)], taken.as_micros() as u64);
        counters.by_status[usize::from(status / 100).clamp(3, 5) - 3].fetch_add(1, Relaxed);
        counters.by_latency[BOUNDS.partition_point(|&bound| bound < taken)].fetch_add(1, Relaxed);
        counters.microseconds.fetch_add(taken, Relaxed);
    }

    pub(super) fn render(&self, state: &State) -> String {
        let mut out = String::new();
        let kinds = || ["read", "write"].into_iter().zip(&self.kinds);
        describe(&mut out, "requests_total", "counter", "Requests answered.");
        for (kind, counters) in kinds() {
            for (status, count) in ["2xx", "4xx", "5xx"].into_iter().zip(&counters.by_status) {
                _ = writeln!(
                    out,
                    "avrel_registry_requests_total{{kind=\"{kind}\",status=\"{status}\"}} {}",
                    count.load(Relaxed)
                );
            }
        }
        describe(&mut out, "request_seconds", "histogram", "Time from a request's headers to its answer.");
        for (kind, counters) in kinds() {
            let mut total = 0;
            for (at, count) in counters.by_latency.iter().enumerate() {
                total += count.load(Relaxed);
                let bound = BOUNDS.get(at).map_or("+Inf".into(), |&bound| (bound as f64 / 1e6).to_string());
                _ = writeln!(
                    out,
                    "avrel_registry_request_seconds_bucket{{kind=\"{kind}\",le=\"{bound}\"}} {total}"
                );
            }
            _ = writeln!(
                out,
                "avrel_registry_request_seconds_sum{{kind=\"{kind}\"}} {}",
                counters.microseconds.load(Relaxed) as f64 / 1e6
            );
            _ = writeln!(out, "avrel_registry_request_seconds_count{{kind=\"{kind}\"}} {total}");
        }
        for (name, help, value) in [
            ("subjects", "Subjects, soft-deleted ones included.", state.subjects.len() as i64),
            ("schemas", "Distinct schemas.", state.contents.len() as i64),
            ("sequence", "The last change that this node has seen.", state.head.0),
        ] {
            describe(&mut out, name, "gauge", help);
            _ = writeln!(out, "avrel_registry_{name} {value}");
        }
        out
    }
}

fn describe(out: &mut String, name: &str, kind: &str, help: &str) {
    _ = writeln!(out, "# HELP avrel_registry_{name} {help}\n# TYPE avrel_registry_{name} {kind}");
}
