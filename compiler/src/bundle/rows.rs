//! Many short lists in two flat arrays, which can be saved and used again where they lie.

use std::borrow::Cow;

#[derive(Clone)]
pub(crate) struct Rows<'a, T: Clone> {
    pub ends: Cow<'a, [u32]>,
    pub items: Cow<'a, [T]>,
}

impl<T: Clone> Default for Rows<'_, T> {
    fn default() -> Self {
        Rows { ends: Cow::default(), items: Cow::default() }
    }
}

impl<T: Clone> Rows<'_, T> {
    pub fn of<R: AsRef<[T]>>(rows: &[R]) -> Self {
        let mut items = Vec::with_capacity(rows.iter().map(|row| row.as_ref().len()).sum());
        let end = |row: &R| {
            items.extend_from_slice(row.as_ref());
            items.len() as u32
        };
        Rows { ends: rows.iter().map(end).collect(), items: items.into() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, row: usize) -> &[T] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[row] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.to_mut().extend(row);
        self.ends.to_mut().push(self.items.len() as u32);
    }
}

impl<T: Clone + Ord> Rows<'_, T> {
    /// `count` rows, each sorted and without repeats, from each item and the number of its row.
    pub fn gather(count: usize, entries: &[(u32, T)]) -> Self {
        let mut ends = vec![0_u32; count];
        entries.iter().for_each(|(row, _)| ends[*row as usize] += 1);
        ends.iter_mut().fold(0, |start, len| start + std::mem::replace(len, start));
        let mut items = Vec::from_iter(entries.iter().map(|(_, item)| item.clone()));
        for (row, item) in entries {
            let end = &mut ends[*row as usize];
            items[*end as usize] = item.clone();
            *end += 1;
        }
        let (mut start, mut kept) = (0, 0);
        for end in &mut ends {
            let row = std::mem::replace(&mut start, *end as usize)..*end as usize;
            items[row.clone()].sort_unstable();
            for at in row.clone() {
                if at == row.start || items[at] != items[kept - 1] {
                    items.swap(kept, at);
                    kept += 1;
                }
            }
            *end = kept as u32;
        }
        items.truncate(kept);
        Rows { ends: ends.into(), items: items.into() }
    }
}
