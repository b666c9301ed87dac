use crate::sandbox::Sandbox;

#[test]
fn only_generated_files_are_replaced_or_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("s/a.avdl", "namespace a; fixed Kept(1); fixed Gone(1);").write("out/a/Mine.java", "mine");
    sandbox.run("gen java s -o out").succeeds_with("2 written");
    sandbox.run("gen rust s -o out").succeeds_with("2 written");
    sandbox.write("s/a.avdl", "namespace a; fixed Kept(1);");
    sandbox.run("gen java s -o out").succeeds_with("0 written, 1 unchanged, 1 removed");
    sandbox.write("s/a.avdl", "namespace a; fixed Mine(1);");
    sandbox.run("gen java s -o out").fails_with(1, "--force");
    assert_eq!(sandbox.read("out/a/Mine.java"), "mine");
}
