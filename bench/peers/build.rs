fn main() -> Result<(), avrel::Report> {
    println!("cargo::rerun-if-env-changed=BENCH_SCHEMAS");
    avrel::build_types(std::env::var("BENCH_SCHEMAS").expect("run this through bench/run"))
}
