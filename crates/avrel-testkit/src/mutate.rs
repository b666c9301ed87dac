use fastrand::Rng;

/// Damages bytes in a few places: changes, removes, repeats, inserts or cuts.
pub fn mutate(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    const PIECES: [&[u8]; 8] = [
        b"{}[]()<>",
        b"\"'`\\",
        b",:;=?@",
        b"/*#&-.",
        b"\n\r\t ",
        b"019eExu",
        b"\x00\x01\x7f",
        b"\x80\xfe\xff",
    ];
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = bytes.len().min(at + rng.usize(1..12));
        let piece = PIECES[rng.usize(..PIECES.len())];
        match rng.u8(..10) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.drain(at..end)),
            3 | 4 => {
                let (copy, to) = (bytes[at..end].to_vec(), rng.usize(..=bytes.len()));
                bytes.splice(to..to, copy);
            }
            5 => drop(bytes.splice(at..at, "é".bytes())),
            6 | 7 if at < bytes.len() => bytes[at] = rng.u8(..),
            _ => bytes.insert(at, piece[rng.usize(..piece.len())]),
        }
    }
    bytes
}
