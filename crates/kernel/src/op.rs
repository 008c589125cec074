//! The primitive operations and their meaning. Every device is held to [`Op::apply`].

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A double-precision number.
    F64,
    /// A single-precision number.
    F32,
    /// An unsigned integer that wraps at 2³².
    U32,
    /// An unsigned integer that wraps at 2⁶⁴.
    U64,
    /// True or false.
    Bool,
}

/// A value of any type: its bits, extended with zeros. True is 1.
pub type Word = u64;

impl Type {
    /// Whether this is `F64` or `F32`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F64 | Self::F32)
    }

    /// The value of this type that is nearest to `x`, or below it for an integer.
    pub fn word(self, x: f64) -> Word {
        match self {
            Self::F64 => x.to_bits(),
            Self::F32 => (x as f32).to_bits().into(),
            Self::U32 => (x as u32).into(),
            Self::U64 => x as u64,
            Self::Bool => (x != 0.0).into(),
        }
    }

    /// The number that `word` stands for.
    pub fn number(self, word: Word) -> f64 {
        match self {
            Self::F64 => f64::from_bits(word),
            Self::F32 => f32::from_bits(word as u32).into(),
            Self::U32 | Self::U64 | Self::Bool => word as f64,
        }
    }
}

/// An operation on one to three values, which share one type unless stated.
///
/// Results are exact or correctly rounded, so devices agree to the bit (NaN's payload aside).
/// The exceptions are `Exp`, `Log`, `Sin` and `Cos`, which may be off by 2 units in the last place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a + b`, for floats and integers.
    Add,
    /// `a - b`, for floats and integers.
    Sub,
    /// `a * b`, for floats and integers.
    Mul,
    /// `a / b`, for floats and integers. An integer divided by zero is zero.
    Div,
    /// `if a < b { a } else { b }`, for floats and integers.
    Min,
    /// `if a > b { a } else { b }`, for floats and integers.
    Max,
    /// `-a`, for floats.
    Neg,
    /// `|a|`, for floats.
    Abs,
    /// The largest whole number not above a float.
    Floor,
    /// The square root.
    Sqrt,
    /// The exponential.
    Exp,
    /// The natural logarithm.
    Log,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// `a * b + c`, rounded once.
    MulAdd,
    /// `a * b - c`, rounded once.
    MulSub,
    /// `c - a * b`, rounded once.
    NegMulAdd,
    /// The `Bool` `a < b`, for floats and integers.
    Less,
    /// The `Bool` `a <= b`, for floats and integers.
    LessEqual,
    /// The `Bool` `a == b`, for floats and integers.
    Equal,
    /// `a & b`, for integers and `Bool`.
    And,
    /// `a | b`, for integers and `Bool`.
    Or,
    /// `a ^ b`, for integers and `Bool`.
    Xor,
    /// `!a`, for integers and `Bool`.
    Not,
    /// `a << b`, with `b` taken modulo the width.
    ShiftLeft,
    /// `a >> b`, with `b` taken modulo the width.
    ShiftRight,
    /// The upper half of the full product of two integers.
    MulHigh,
    /// `if a { b } else { c }`, where `a` is a `Bool`.
    Select,
    /// Rust's `as` between two different number types: floats saturate, and NaN becomes zero.
    Cast(Type),
    /// The same bits as another type of the same width: `F64` and `U64`, or `F32` and `U32`.
    Reinterpret(Type),
}

macro_rules! float_meaning {
    ($op:expr, $float:ty, $words:expr) => {{
        let [a, b, c] = $words.map(|word| <$float>::from_bits(word as _));
        let result = match $op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Min if a < b => a,
            Op::Max if a > b => a,
            Op::Min | Op::Max => b,
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Floor => a.floor(),
            Op::Sqrt => a.sqrt(),
            Op::Exp => a.exp(),
            Op::Log => a.ln(),
            Op::Sin => a.sin(),
            Op::Cos => a.cos(),
            Op::MulAdd => a.mul_add(b, c),
            Op::MulSub => a.mul_add(b, -c),
            Op::NegMulAdd => (-a).mul_add(b, c),
            Op::Less => return (a < b).into(),
            Op::LessEqual => return (a <= b).into(),
            Op::Equal => return (a == b).into(),
            Op::Cast(to) => return to.word(f64::from(a)),
            op => unreachable!("{op:?} takes no floats"),
        };
        Word::from(result.to_bits())
    }};
}

impl Op {
    /// The number of operands.
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Neg | Abs | Floor | Sqrt | Exp | Log | Sin | Cos | Not | Cast(_) | Reinterpret(_) => 1,
            MulAdd | MulSub | NegMulAdd | Select => 3,
            _ => 2,
        }
    }

    /// The type of the result, given that of the last operand.
    pub fn result(self, operand: Type) -> Type {
        match self {
            Self::Less | Self::LessEqual | Self::Equal => Type::Bool,
            Self::Cast(to) | Self::Reinterpret(to) => to,
            _ => operand,
        }
    }

    /// The result for `words`, of which the first [`Op::arity`] count. `operand` is the type of
    /// the last of those.
    #[inline]
    pub fn apply(self, operand: Type, words: [Word; 3]) -> Word {
        match (self, operand) {
            (Self::Select, _) => words[if words[0] != 0 { 1 } else { 2 }],
            (Self::Reinterpret(_), _) => words[0],
            (_, Type::F64) => float_meaning!(self, f64, words),
            (_, Type::F32) => float_meaning!(self, f32, words),
            (_, Type::U64) => self.on_integers(64, words),
            (_, Type::U32) => self.on_integers(32, words),
            (_, Type::Bool) => self.on_integers(1, words),
        }
    }

    fn on_integers(self, width: u64, [a, b, _]: [Word; 3]) -> Word {
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.checked_div(b).unwrap_or(0),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Less => (a < b).into(),
            Self::LessEqual => (a <= b).into(),
            Self::Equal => (a == b).into(),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Not => !a,
            Self::ShiftLeft => a << (b % width),
            Self::ShiftRight => a >> (b % width),
            Self::MulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
            Self::Cast(Type::F64) => return (a as f64).to_bits(),
            Self::Cast(Type::F32) => return (a as f32).to_bits().into(),
            Self::Cast(Type::U32) => return (a as u32).into(),
            Self::Cast(_) => return a,
            op => unreachable!("{op:?} takes no integers"),
        };
        result & (u64::MAX >> (64 - width))
    }
}
