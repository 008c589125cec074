//! Strings arithmetic on floats, and the sums that it feeds, into chains.

use hessia_kernel::{Op, Register, Type};

use super::lower::Lowering;
use crate::cpu::tape::{Form, Instruction, Link, Place};

/// The form of `op` in which the operand at `position` is the one in vector registers.
fn form(op: Op, position: usize) -> Option<Form> {
    Some(match (op, position) {
        (Op::Add, _) => Form::Add,
        (Op::Sub, 0) => Form::Sub,
        (Op::Sub, _) => Form::SubFrom,
        (Op::Mul, _) => Form::Mul,
        (Op::Div, 0) => Form::Div,
        (Op::Div, _) => Form::DivInto,
        (Op::Neg, _) => Form::Neg,
        (Op::Abs, _) => Form::Abs,
        (Op::Sqrt, _) => Form::Sqrt,
        (Op::MulAdd, 2) => Form::AddProduct,
        (Op::MulAdd, _) => Form::MulAdd,
        (Op::MulSub, 2) => Form::SubFromProduct,
        (Op::MulSub, _) => Form::MulSub,
        (Op::NegMulAdd, 2) => Form::SubProduct,
        (Op::NegMulAdd, _) => Form::NegMulAdd,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Adds a link for `op`, if chains have one. At least one operand is a tile.
    pub fn link_operation(&mut self, op: Op, ty: Type, operands: &[Place], result: Place) -> bool {
        let position = self.carried_operand(ty, operands);
        let Some(form) = form(op, position).filter(|_| ty.is_float()) else { return false };
        let mut others = (0..operands.len()).filter(|&k| k != position).map(|k| operands[k]);
        let [b, c] = [(); 2].map(|()| others.next().unwrap_or(Place::NONE));
        let x = operands[position];
        let (form, b) = match form {
            Form::Mul if b == x => (Form::Square, Place::NONE),
            _ => (form, b),
        };
        self.link(ty, form, [x, b, c], 0, result);
        self.held = result;
        true
    }

    /// Adds a link that adds `a`, or its product with `b`, to a sum.
    pub fn link_sum(&mut self, sum: usize, a: Register, b: Option<Register>) {
        let ty = Type::F64;
        let b = b.map_or(Place::NONE, |b| self.read(b, ty));
        let operands = [if b.is_tile() { self.read(a, ty) } else { self.read_tile(a, ty) }, b];
        let position = self.carried_operand(ty, &operands);
        let form = if b == Place::NONE { Form::Sum } else { Form::Dot };
        let (x, b) = (operands[position], operands[1 - position]);
        self.link(ty, form, [x, b, Place::NONE], sum, Place::NONE);
        self.held = x;
    }

    /// Whether a chain of this type is being built.
    fn is_open(&self, ty: Type) -> bool {
        matches!(self.block.instructions.last(), Some(Instruction::Chain(open, _)) if *open == ty)
    }

    /// The position of the operand that is in vector registers, or else of one to load.
    fn carried_operand(&self, ty: Type, operands: &[Place]) -> usize {
        let held = operands.iter().position(|&place| self.is_open(ty) && place == self.held);
        held.or(operands.iter().position(|place| place.is_tile())).expect("an operand is a tile")
    }

    fn link(&mut self, ty: Type, form: Form, [x, b, c]: [Place; 3], sum: usize, store: Place) {
        let open = self.is_open(ty);
        let load = if open && x == self.held { Place::NONE } else { x };
        let code = form.code(b.is_tile(), c.is_tile());
        let link = Link { code, load, b, c, sum: sum as u32, store };
        match self.block.instructions.last_mut() {
            Some(Instruction::Chain(_, links)) if open => links.push(link),
            _ => self.push(Instruction::Chain(ty, vec![link]), 0),
        }
        let divides = matches!(form, Form::Div | Form::DivInto | Form::Sqrt);
        self.block.weight += if divides { 5 } else { 1 };
    }
}
