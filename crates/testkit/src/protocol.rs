//! The protocols that the scripted provider speaks.

/// How Pi talks to a model. [`Setup::on`](crate::Setup::on) switches a scenario to one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// OpenAI's chat completions.
    #[default]
    Completions,
    /// Anthropic's Messages, with threads.
    Anthropic,
    /// OpenAI's Responses.
    Responses,
    /// Codex over HTTP.
    Codex,
    /// Codex over a WebSocket.
    CodexSocket,
    /// Google's Generative AI.
    Google,
}

impl Protocol {
    /// Every one.
    pub const ALL: [Self; 6] =
        [Self::Completions, Self::Anthropic, Self::Responses, Self::Codex, Self::CodexSocket, Self::Google];

    /// A large model of Pi's own catalog that speaks it, as `provider/id`. It cannot turn thinking off.
    pub fn large(self) -> &'static str {
        self.names()[1]
    }

    /// A cheaper model of the same provider.
    pub fn small(self) -> &'static str {
        self.names()[2]
    }

    /// Pi's name for it.
    pub fn api(self) -> &'static str {
        self.names()[0]
    }

    pub(crate) fn is_codex(self) -> bool {
        matches!(self, Self::Codex | Self::CodexSocket)
    }

    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Completions => ["openai-completions", "zai/glm-5.3", "zai/glm-5.3-flash"],
            Self::Anthropic => ["anthropic-messages", "anthropic/claude-opus-5-6", "anthropic/claude-sonnet-5-6"],
            Self::Responses => ["openai-responses", "openai/gpt-6.2-sol", "openai/gpt-6.1-terra"],
            Self::Codex | Self::CodexSocket => {
                ["openai-codex-responses", "openai-codex/gpt-6.2-sol", "openai-codex/gpt-6.1-terra"]
            }
            Self::Google => ["google-generative-ai", "google/gemini-4-carbon", "google/gemini-3.8-flash"],
        }
    }
}
