//! The whole terminal, for as long as a job is watched.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::style::{Print, Stylize};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// What the user has asked for.
pub enum Request {
    Quit,
    ToggleStacks,
    Redraw,
}

/// Puts the terminal back as it was when dropped.
pub struct FullScreen {
    is_told_to_end: Arc<AtomicBool>,
    first_line: usize,
}

impl FullScreen {
    pub fn enter() -> io::Result<Self> {
        let is_told_to_end = Arc::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_told_to_end))?;
        }
        terminal::enable_raw_mode()?;
        let entered = Self {
            is_told_to_end,
            first_line: 0,
        };
        let (own, no_wrap) = (terminal::EnterAlternateScreen, terminal::DisableLineWrap);
        execute!(io::stdout(), own, no_wrap, cursor::Hide)?;
        Ok(entered)
    }

    pub fn draw(&mut self, text: &str, footer: &str) -> io::Result<()> {
        let (mut out, rows) = (Vec::new(), page_length()?);
        self.first_line = (self.first_line).min(text.lines().count().saturating_sub(rows.into()));
        let mut lines = text.lines().skip(self.first_line);
        let rest = Clear(ClearType::UntilNewLine);
        for row in 0..rows {
            let line = lines.next().unwrap_or_default();
            queue!(out, cursor::MoveTo(0, row), rest, Print(line))?;
        }
        queue!(out, cursor::MoveTo(0, rows), rest, Print(footer.reverse()))?;
        io::stdout().write_all(&out)?;
        io::stdout().flush()
    }

    /// Waits for a key, or until that time.
    pub fn next_request(&mut self, until: Instant) -> io::Result<Request> {
        const SIGNAL_DELAY: Duration = Duration::from_millis(200);
        while !event::poll(
            until
                .saturating_duration_since(Instant::now())
                .min(SIGNAL_DELAY),
        )? {
            if self.is_told_to_end.load(Relaxed) {
                return Ok(Request::Quit);
            } else if Instant::now() >= until {
                return Ok(Request::Redraw);
            }
        }
        let Event::Key(key) = event::read()? else {
            return Ok(Request::Redraw);
        };
        let page = page_length()? as isize;
        let step = match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => {
                return Ok(Request::Quit);
            }
            KeyCode::Char('q') | KeyCode::Esc => return Ok(Request::Quit),
            KeyCode::Char('s') => return Ok(Request::ToggleStacks),
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -page,
            KeyCode::PageDown | KeyCode::Char(' ') => page,
            _ => 0,
        };
        self.first_line = self.first_line.saturating_add_signed(step);
        Ok(Request::Redraw)
    }
}

/// Without the footer.
fn page_length() -> io::Result<u16> {
    Ok(terminal::size()?.1.saturating_sub(1))
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        let (usual, wrap) = (terminal::LeaveAlternateScreen, terminal::EnableLineWrap);
        _ = execute!(io::stdout(), cursor::Show, wrap, usual);
        _ = terminal::disable_raw_mode();
    }
}
