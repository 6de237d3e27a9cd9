//! Which names this process's files have within its run.

use tau_format::runs::{Ending, Member, Record, Side, layout};

use super::{Membership, destination_at, ended};
use crate::run::seat::{self, Seat, Wish};
use crate::run::site::Site;
use crate::run::{holder, identity, launch};
use crate::sys::message;

impl Membership {
    pub(super) fn sit_as_launched(&mut self) {
        let seat = Seat::of_launch();
        for book in self.sites.iter().map(Site::book) {
            // It is this process's, from before an `exec`.
            if !seat.take(&book, &self.me) {
                seat.note(&book, &self.me, &ended(Ending::Withdrawn));
            }
        }
        self.seats.push(seat);
    }

    /// For the launched process: whether one below it has taken the usual names, or started a run.
    pub fn has_measuring_relative(&self) -> bool {
        let (site, own) = (&self.sites[0], self.seats.last());
        if self.is_job {
            return own.is_some_and(|seat| !seat.prefix.is_empty());
        }
        // A script may have taken them for its checkpoints, before it turned into this program.
        let is_own_script = |member: Member| {
            member.process == self.me.process
                && member.measures.is_none()
                && member.sampled_millis.is_none()
        };
        let is_other = |name: &String| {
            own.is_none_or(|own| own.name != *name)
                && !name.starts_with(layout::CHILD)
                && !holder::read_member(&site.book(), name).is_some_and(is_own_script)
        };
        own.is_none_or(|seat| !seat.is_used)
            && (holder::some_seats(&site.book()).iter().any(is_other)
                || (site.record())
                    .is_some_and(|record| record.started_run.or(record.joined).is_some()))
    }

    /// Gives up a seat that was taken for checkpoints, if a program has taken its names. If the
    /// process `is_sure` what it is, it keeps the usual names for good, or else tries for them anew.
    pub fn review_provisional_seat(&mut self, is_sure: bool) {
        let Some(seat) = self.seats.pop_if(|seat| seat.is_provisional) else {
            return;
        };
        let book = self.sites[0].book();
        let has_started_job =
            || (self.sites[0].record()).is_some_and(|it| it.started_run.is_some());
        match seat.as_it_is_now(&book, &self.me) {
            Some(now) if now.name == seat.name && !is_sure => self.seats.push(seat),
            Some(now) if !now.prefix.is_empty() || has_started_job() => {
                let side = self.sites[0].known_side().unwrap_or(Side::Beside);
                now.remove_files(&destination_at(&self.sites[0], side, &now.prefix));
                now.leave(&book);
                if launch::is_launched() && !self.is_job {
                    self.sit_as_launched();
                }
            }
            _ => {
                let news = Member {
                    is_provisional: Some(!is_sure),
                    ..seat::as_member(&self.me)
                };
                seat.note(&book, &self.me, &news);
                self.seats.push(Seat {
                    is_provisional: !is_sure,
                    ..seat
                });
            }
        }
    }

    pub(super) fn update_seat(&mut self, must: bool) {
        let (wish, book) = (Wish::now(), self.sites[0].book());
        let earlier = self.seats.iter().position(|seat| seat.wish == Some(wish));
        let current = earlier.map(|place| self.seats.remove(place));
        let seat = match current {
            Some(seat) if seat.prefix.is_empty() || seat.is_used || wish.is_fork => seat,
            // Its occupant may have been given another number since.
            Some(child) => match self.take_usual(wish, must) {
                Some(usual) => {
                    self.seats.push(child);
                    usual
                }
                None => child,
            },
            None => (self.take_usual(wish, must))
                .unwrap_or_else(|| Seat::take_as_child(wish, &book, &self.me)),
        };
        for site in self.sites[1..].iter().filter(|_| !seat.is_used) {
            seat.take(&site.book(), &self.me);
        }
        for unused in self.seats.extract_if(.., |seat| !seat.is_used) {
            (self.sites.iter()).for_each(|site| unused.leave(&site.book()));
        }
        self.seats.push(seat);
    }

    pub(super) fn take_usual(&mut self, wish: Wish, is_last_try: bool) -> Option<Seat> {
        let (seat, book) = (Seat::named(wish, String::new()), self.sites[0].book());
        if wish.is_fork {
            return None;
        } else if seat.take(&book, &self.me) {
            return Some(seat);
        }
        let occupant = holder::read_member(&book, &seat.name)?;
        if let Some(prefix) = seat::prefix_for_ousted(&occupant, &self.me) {
            let usual_place = |site: &mut Site| {
                let side = site.known_side().unwrap_or(Side::Beside);
                destination_at(site, side, "")
            };
            let places = Vec::from_iter(self.sites.iter_mut().map(usual_place));
            seat::oust(&occupant, wish, prefix, &places);
            self.take_over_record_from(&occupant);
            return seat.take(&book, &self.me).then_some(seat);
        }
        // Nobody expects a helper's profile under the program's name.
        let is_above = || {
            occupant.is_launched.and(occupant.measures).is_some() && occupant.launch == launch::id()
                || (occupant.process).is_some_and(|process| self.me.descends_from(process))
        };
        let is_script_step = launch::id().is_some() && !launch::measures();
        if is_last_try && !is_script_step && !is_above() {
            message::say(format_args!(
                "another process of this run writes profile.{}.{}.*; this one writes {}{}.*",
                wish.node,
                wish.context,
                layout::CHILD,
                std::process::id()
            ));
        }
        None
    }

    /// The run is known by its program, and not by a step that came before that.
    fn take_over_record_from(&self, ousted: &Member) {
        let is_ousteds = |site: &&Site| {
            self.is_job && (site.record()).is_some_and(|old| old.executable == ousted.executable)
        };
        for site in self.sites.iter().filter(is_ousteds) {
            site.note(Record {
                started: None,
                ..identity::record()
            });
        }
    }
}
