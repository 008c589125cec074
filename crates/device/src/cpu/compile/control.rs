//! Chooses the instructions for conditional regions, loops and walks.

use std::collections::{HashMap, HashSet};

use hessia_kernel::{Carried, Op, Register, Source, Statement, Type};

use super::lower::Lowering;
use crate::cpu::simd::Pass;
use crate::cpu::tape::{Block, Instruction, Place, State, Walk};

impl Lowering<'_> {
    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        build(self);
        std::mem::replace(&mut self.block, outer)
    }

    pub fn when(&mut self, condition: Register, body: &[Statement]) {
        let condition = self.read(condition, Type::Bool);
        let body = self.nested(|this| this.statements(body));
        self.push(Instruction::When { condition, body }, 1);
    }

    pub fn repeat(
        &mut self,
        count: Register,
        index: Register,
        carried: &[Carried],
        body: &[Statement],
    ) {
        let count = self.read(count, Type::U32);
        for &Carried { state, start, .. } in carried {
            let ty = self.program.types[state];
            self.places[state] = Some(self.copied(self.read(start, ty), ty));
        }
        let index = self.define_word(index);
        if !count.is_tile() {
            self.update_in_place(carried, body);
        }
        let body = self.nested(|this| {
            this.statements(body);
            let active = count.is_tile().then(|| {
                let active = this.new_tile(Type::Bool);
                this.call(Pass::Apply(Op::Less, Type::U32), &[index, count], &[active]);
                active
            });
            this.carry(carried, active);
        });
        self.push(Instruction::Loop { count, index, body }, 1);
    }

    /// Has each next value overwrite its state at once, if nothing reads the state after that.
    fn update_in_place(&mut self, carried: &[Carried], body: &[Statement]) {
        let mut read_later: HashSet<Register> = carried.iter().map(|c| c.next).collect();
        let by_next: HashMap<_, _> = carried.iter().map(|c| (c.next, c.state)).collect();
        for statement in body.iter().rev() {
            // A sine or a cosine may be computed earlier, with its partner.
            if let Statement::Let(next, Source::Apply(op, _)) = statement
                && !matches!(op, Op::Sin | Op::Cos)
                && let Some(state) = by_next.get(next)
                && !read_later.contains(state)
            {
                self.destinations[*next] = self.places[*state];
            }
            statement.visit(&mut |statement| read_later.extend(statement.reads()));
        }
    }

    /// Gives each state its next value, in the `active` lanes or else in all.
    fn carry(&mut self, carried: &[Carried], active: Option<Place>) {
        let states: HashSet<Register> = carried.iter().map(|c| c.state).collect();
        let mut moves = Vec::new();
        for &Carried { state, next, .. } in carried {
            let ty = self.program.types[state];
            let (to, from) = (self.read(state, ty), self.read(next, ty));
            if to != from {
                let from = if states.contains(&next) { self.copied(from, ty) } else { from };
                moves.push((to, from, ty));
            }
        }
        for (to, from, ty) in moves {
            match active {
                Some(active) => self.call(Pass::Apply(Op::Select, ty), &[active, from, to], &[to]),
                None => self.call(Pass::Copy(ty), &[from], &[to]),
            }
        }
    }

    /// Lanes hold different items at different steps, so both numbers are part of the state.
    pub fn walk(&mut self, walk: &hessia_kernel::Walk) -> Walk {
        let (first_item, zero) = (self.new_tile(Type::U64), self.new_word(0));
        self.call(Pass::Item, &[], &[first_item]);
        let mut starts = vec![(first_item, Type::U64), (self.copied(zero, Type::U32), Type::U32)];
        for carried in &walk.carried {
            let ty = self.program.types[carried.state];
            starts.push((self.read_tile(carried.start, ty), ty));
        }
        let state = |(start, ty)| State { place: self.new_tile(ty), start, ty };
        let states: Vec<State> = starts.into_iter().map(state).collect();
        let (item, number) = (states[0].place, states[1].place);
        self.counters = Some([item, number]);
        for (carried, state) in walk.carried.iter().zip(&states[2..]) {
            self.places[carried.state] = Some(state.place);
        }
        let mut alive = Place::NONE;
        let step = self.nested(|this| {
            this.statements(&walk.step);
            // It may be a state, which is about to change.
            alive = this.copied(this.read(walk.alive, Type::Bool), Type::Bool);
            this.carry(&walk.carried, None);
            let one = this.new_word(1);
            this.call(Pass::Apply(Op::Add, Type::U32), &[number, one], &[number]);
        });
        Walk { states, step, alive }
    }
}
