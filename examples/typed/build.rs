fn main() -> Result<(), avrel::Report> {
    avrel::build_types("../shop/schemas")
}
