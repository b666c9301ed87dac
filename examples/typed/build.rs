//! Generates types from the shop's schemas.

fn main() -> Result<(), avrel::Report> {
    avrel::build_types("../shop/schemas")
}
