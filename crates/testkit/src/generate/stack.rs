//! The code and the test output of a few programming languages.

use fastrand::Rng;

use super::words;

pub struct Stack {
    path: &'static str,
    camel_case: bool,
    function: &'static str,
    pub test_command: &'static str,
    pub passed: &'static str,
    pub success: &'static str,
    pub failure: &'static str,
}

pub const STACKS: [Stack; 4] = [
    Stack {
        path: "src/{module}.rs",
        camel_case: false,
        function: "/// Gives the {a} of each {b}, at most {n} at a time.\npub fn {name}({a}: &Store, {b}: u64) -> Result<Vec<Row>> {\n    let rows = {call}({a}, {b})?;\n    Ok(rows.into_iter().filter(|row| row.{b} < {n}).collect())\n}\n\n",
        test_command: "cargo test {module}",
        passed: "test {name} ... ok\n",
        success: "\ntest result: ok. 40 passed; 0 failed; 0 ignored",
        failure: "test {module}::{name} ... FAILED\n\nfailures:\n\nthread '{module}::{name}' panicked at {path}:{n}:9:\nassertion `left == right` failed\n  left: {n}\n right: 0\n\ntest result: FAILED. 40 passed; 1 failed; 0 ignored",
    },
    Stack {
        path: "src/{module}.ts",
        camel_case: true,
        function: "// Keeps the {a} in step with its {b}.\nexport async function {name}({a}: Store, {b}: string): Promise<Row[]> {\n  const rows = await {call}({a}, { {b}, limit: {n} });\n  return rows.filter((row) => row.{b} !== undefined);\n}\n\n",
        test_command: "npx vitest run {module}",
        passed: " ✓ {name} handles the usual case\n",
        success: "\n Test Files  1 passed (1)\n      Tests  40 passed (40)",
        failure: " FAIL  {path} > {name} keeps the {noun}\nAssertionError: expected {n} to be 0\n ❯ {path}:{n}:18\n\n Test Files  1 failed (1)\n      Tests  1 failed | 40 passed (41)",
    },
    Stack {
        path: "app/{module}.py",
        camel_case: false,
        function: "def {name}({a}, {b}, limit={n}):\n    \"\"\"Return every {a} that belongs to the {b}.\"\"\"\n    rows = {call}({a}, {b}={b})\n    return [row for row in rows if row.{b} is not None][:limit]\n\n\n",
        test_command: "pytest -v tests/test_{module}.py",
        passed: "test_{name} PASSED\n",
        success: "\n========== 40 passed in 1.84s ==========",
        failure: "test_{name} FAILED\n\n{path}:{n}: in {name}\nE   KeyError: '{noun}'\n\nFAILED tests/test_{module}.py::test_{name} - KeyError: '{noun}'\n========== 1 failed, 40 passed in 2.02s ==========",
    },
    Stack {
        path: "internal/{module}.go",
        camel_case: true,
        function: "// {name} reports the {a} for one {b}.\nfunc {name}({a} *Store, {b} string) ([]Row, error) {\n\trows, err := {call}({a}, {b}, {n})\n\tif err != nil {\n\t\treturn nil, fmt.Errorf(\"{a}: %w\", err)\n\t}\n\treturn rows, nil\n}\n\n",
        test_command: "go test -v -run {module} ./internal",
        passed: "--- PASS: Test_{name} (0.00s)\n",
        success: "PASS\nok  \tshop/internal\t0.412s",
        failure: "--- FAIL: Test_{name} (0.01s)\n    {module}_test.go:{n}: got {n} rows, want 0\nFAIL\nFAIL\tshop/internal\t0.437s",
    },
];

impl Stack {
    pub fn path(&self, module: &str) -> String {
        self.path.replace("{module}", module)
    }

    pub fn name(&self, rng: &mut Rng) -> String {
        let mut name = words::verb(rng).to_owned();
        for noun in [words::noun(rng), words::noun(rng)] {
            name += &if self.camel_case { noun[..1].to_uppercase() + &noun[1..] } else { format!("_{noun}") };
        }
        name
    }

    pub fn function(&self, rng: &mut Rng) -> String {
        let text = self.function.replace("{name}", &self.name(rng)).replace("{call}", &self.name(rng));
        let text = text.replace("{a}", words::noun(rng)).replace("{b}", words::noun(rng));
        text.replace("{n}", &rng.usize(2..5000).to_string())
    }
}
