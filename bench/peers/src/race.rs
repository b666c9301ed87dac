use std::time::Instant;

use crate::{Dataset, Result};

/// Does a job once, writing any output to the buffer, and returns how many records it handled.
pub type Contender<'a> = (&'a str, &'a dyn Fn(&mut Vec<u8>) -> Result<usize>);

const ROUNDS: usize = 7;

impl Dataset {
    pub fn wants(&self, job: &str) -> bool {
        self.jobs.is_empty() || self.jobs.iter().any(|wanted| job.starts_with(wanted))
    }

    /// The contenders take turns. A peer that cannot do the job is left out; avrel, which comes first, must do it.
    pub fn race(&self, job: &str, contenders: &[Contender]) -> Result<()> {
        if !self.wants(job) {
            return Ok(());
        }
        let (mut out, mut best) = (Vec::new(), vec![Ok(f64::MAX); contenders.len()]);
        let expected = self.jsonl.lines().count();
        for _ in 0..ROUNDS {
            for ((_, work), best) in contenders.iter().zip(&mut best) {
                let Ok(seconds) = *best else { continue };
                out.clear();
                let start = Instant::now();
                *best = match work(&mut out) {
                    Ok(count) if count == expected => Ok(seconds.min(start.elapsed().as_secs_f64())),
                    other => Err(format!("{other:?}")),
                };
            }
        }
        best[0].clone()?;
        for ((name, _), best) in contenders.iter().zip(best) {
            match best {
                Ok(seconds) => println!("{job}\t{name}\t{seconds}"),
                Err(error) => eprintln!("{name} cannot do {job} on {}: {error:.100}", self.name),
            }
        }
        Ok(())
    }
}

/// Counts results, and keeps the optimizer from skipping them.
pub fn drain<T, E: std::error::Error + 'static>(
    mut results: impl Iterator<Item = std::result::Result<T, E>>,
) -> Result<usize> {
    results.try_fold(0, |count, result| {
        std::hint::black_box(result?);
        Ok(count + 1)
    })
}
