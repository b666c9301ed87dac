//! CRC-64-AVRO, the 64-bit Rabin fingerprint of the specification.

const EMPTY: u64 = 0xc15d_213a_a4d7_a795;

const TABLE: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut entry, mut bit) = (byte as u64, 0);
        while bit < 8 {
            entry = (entry >> 1) ^ if entry & 1 == 1 { EMPTY } else { 0 };
            bit += 1;
        }
        table[byte] = entry;
        byte += 1;
    }
    table
};

pub(crate) fn crc64(bytes: &[u8]) -> u64 {
    bytes.iter().fold(EMPTY, |crc, &byte| (crc >> 8) ^ TABLE[usize::from(crc as u8 ^ byte)])
}
