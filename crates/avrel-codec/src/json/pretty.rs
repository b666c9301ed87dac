//! Indents compact JSON, leaving every number and string as it is.

/// Appends `compact`, which must be valid and hold no white space outside strings.
#[doc(hidden)]
pub fn indent(compact: &[u8], mut depth: usize, out: &mut Vec<u8>) {
    let break_line = |out: &mut Vec<u8>, depth: usize| {
        out.extend(std::iter::once(b'\n').chain(std::iter::repeat_n(b' ', 2 * depth)))
    };
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, &byte) in compact.iter().enumerate() {
        if is_in_string {
            is_in_string = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
            out.push(byte);
            continue;
        }
        if matches!(byte, b'}' | b']') && !matches!(compact[at - 1], b'{' | b'[') {
            depth -= 1;
            break_line(out, depth);
        }
        out.push(byte);
        match byte {
            b'"' => is_in_string = true,
            b':' => out.push(b' '),
            b',' => break_line(out, depth),
            b'{' | b'[' if !matches!(compact[at + 1], b'}' | b']') => {
                depth += 1;
                break_line(out, depth);
            }
            _ => {}
        }
    }
}
