use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// An empty folder to run `avrel` in.
pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_avrel"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        for (name, _) in std::env::vars_os().filter(|it| it.0.as_encoded_bytes().starts_with(b"AVREL_")) {
            command.env_remove(name);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run_with(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, "")
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).success()
    }
}

impl Run {
    pub fn text(&self) -> String {
        String::from_utf8(self.stdout.clone()).unwrap()
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.text()
    }

    /// With this on standard error.
    #[track_caller]
    pub fn succeeds_with(self, message: &str) -> Run {
        self.fails_with(0, message)
    }

    #[track_caller]
    pub fn fails_with(self, status: i32, message: &str) -> Run {
        assert!(
            self.status == status && self.stderr.contains(message),
            "exit {}: {}",
            self.status,
            self.stderr
        );
        self
    }
}
