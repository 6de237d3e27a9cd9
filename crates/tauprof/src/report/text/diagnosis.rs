//! The lines that a report opens with.

use std::io;

use super::Page;
use crate::terminal::Tone;

impl Page<'_, '_> {
    pub(super) fn diagnosis(&mut self) -> io::Result<()> {
        let Some(diagnosis) = self.report.diagnosis else {
            let reason =
                "There is no diagnosis: it needs the wall-clock time of every thread of a rank.";
            return self.screen.line(Tone::Faint, reason);
        };
        let tone = match diagnosis.findings.is_empty() {
            true => Tone::Good,
            false => Tone::Warning,
        };
        self.screen.labelled(tone, "Verdict:", &diagnosis.verdict)?;
        for (label, text) in diagnosis.figures() {
            self.screen
                .labelled(Tone::Strong, &format!("{label}:"), &text)?;
        }
        for (number, finding) in (1..).zip(&diagnosis.findings) {
            let label = format!("{number}. {}:", finding.heading(diagnosis.elapsed));
            let text = format!("{} Next: {}", finding.text, finding.next_step);
            self.screen.labelled(Tone::Accent, &label, &text)?;
        }
        (diagnosis.withheld.iter()).try_for_each(|reason| self.screen.line(Tone::Faint, reason))
    }
}
