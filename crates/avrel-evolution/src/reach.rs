//! Which pairs hold a type, at any depth.

use foldhash::HashSet;

/// Who holds each of some numbered nodes.
#[derive(Default)]
pub(crate) struct Reach {
    holders: Vec<Vec<usize>>,
    pairs: Vec<Vec<usize>>,
}

impl Reach {
    pub(crate) fn new(nodes: usize) -> Reach {
        Reach { holders: vec![Vec::new(); nodes], pairs: vec![Vec::new(); nodes] }
    }

    pub(crate) fn hold(&mut self, holder: usize, node: usize) {
        self.holders[node].push(holder);
    }

    pub(crate) fn start(&mut self, pair: usize, node: usize) {
        self.pairs[node].push(pair);
    }

    /// The pairs that hold any of the nodes, in order.
    pub(crate) fn pairs_over(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut seen: HashSet<usize> = nodes.into_iter().collect();
        let (mut pending, mut pairs) = (Vec::from_iter(seen.iter().copied()), Vec::new());
        while let Some(node) = pending.pop() {
            pairs.extend(&self.pairs[node]);
            pending.extend(self.holders[node].iter().filter(|&&holder| seen.insert(holder)));
        }
        pairs.sort_unstable();
        pairs
    }
}
