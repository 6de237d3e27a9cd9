//! Values by a number that is used again once it is free.

use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct Slab<T> {
    values: Vec<T>,
    free: Vec<usize>,
}

impl<T: Default> Slab<T> {
    pub fn len(&self) -> usize {
        self.values.len() - self.free.len()
    }

    pub fn add(&mut self, value: T) -> usize {
        let place = self.free.pop().unwrap_or_else(|| {
            self.values.push(T::default());
            self.values.len() - 1
        });
        self.values[place] = value;
        place
    }

    pub fn remove(&mut self, place: usize) {
        self.values[place] = T::default();
        self.free.push(place);
    }

    /// The free ones too, which are default values.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut()
    }
}

impl<T> Index<usize> for Slab<T> {
    type Output = T;

    fn index(&self, place: usize) -> &T {
        &self.values[place]
    }
}

impl<T> IndexMut<usize> for Slab<T> {
    fn index_mut(&mut self, place: usize) -> &mut T {
        &mut self.values[place]
    }
}
