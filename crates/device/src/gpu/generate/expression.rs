//! Values and operations in C, with the meaning that [`Op::apply`] gives them.

use hessia_kernel::{Op, Type};

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::F64 => "double",
        Type::F32 => "float",
        Type::U32 => "u32",
        Type::U64 => "u64",
        Type::Bool => "bool",
    }
}

/// The value of type `ty` that an integer stands for.
pub(super) fn from_bits(ty: Type, bits: &str) -> String {
    match ty {
        Type::F64 => format!("DOUBLE_OF({bits})"),
        Type::F32 => format!("FLOAT_OF((u32){bits})"),
        Type::U32 | Type::U64 => format!("(({}){bits})", type_name(ty)),
        Type::Bool => format!("({bits} != 0)"),
    }
}

/// The bits of a value of type `ty`, as an integer of its width.
pub(super) fn to_bits(ty: Type, value: &str) -> String {
    match ty {
        Type::F64 => format!("BITS_OF_DOUBLE({value})"),
        Type::F32 => format!("BITS_OF_FLOAT({value})"),
        _ => value.into(),
    }
}

/// `op` of the operands, the last of which has type `ty`.
pub(super) fn apply(op: Op, ty: Type, [a, b, c]: [&str; 3]) -> String {
    let infix = |symbol: &str| format!("{a} {symbol} {b}");
    // Both languages overload these by type.
    let call = |function: &str| format!("{function}({a})");
    let width = if ty == Type::U64 { 64 } else { 32 };
    match (op, ty) {
        (Op::Add, _) => infix("+"),
        (Op::Sub, _) => infix("-"),
        (Op::Mul, _) => infix("*"),
        (Op::Div, Type::F64) => infix("/"),
        (Op::Div, Type::F32) => format!("DIVIDE_FLOAT({a}, {b})"),
        (Op::Div, _) => format!("{b} == 0 ? 0 : {a} / {b}"),
        (Op::Min, _) => format!("{a} < {b} ? {a} : {b}"),
        (Op::Max, _) => format!("{a} > {b} ? {a} : {b}"),
        (Op::Neg, _) => format!("-{a}"),
        (Op::Abs, _) => call("fabs"),
        (Op::Floor, _) => call("floor"),
        (Op::Sqrt, Type::F32) => call("SQRT_FLOAT"),
        (Op::Sqrt, _) => call("sqrt"),
        (Op::Exp, _) => call("exp"),
        (Op::Log, _) => call("log"),
        (Op::Sin, _) => call("sin"),
        (Op::Cos, _) => call("cos"),
        (Op::MulAdd, _) => format!("fma({a}, {b}, {c})"),
        (Op::MulSub, _) => format!("fma({a}, {b}, -{c})"),
        (Op::NegMulAdd, _) => format!("fma(-{a}, {b}, {c})"),
        (Op::Less, _) => infix("<"),
        (Op::LessEqual, _) => infix("<="),
        (Op::Equal, _) => infix("=="),
        (Op::And, _) => infix("&"),
        (Op::Or, _) => infix("|"),
        (Op::Xor, _) => infix("^"),
        (Op::Not, Type::Bool) => format!("!{a}"),
        (Op::Not, _) => format!("~{a}"),
        (Op::ShiftLeft, _) => format!("{a} << ({b} % {width})"),
        (Op::ShiftRight, _) => format!("{a} >> ({b} % {width})"),
        (Op::MulHigh, _) => format!("MUL_HIGH_{width}({a}, {b})"),
        (Op::Select, _) => format!("{a} ? {b} : {c}"),
        (Op::Cast(to), _) => cast(ty, to, a),
        (Op::Reinterpret(to), _) => from_bits(to, &to_bits(ty, a)),
    }
}

fn cast(from: Type, to: Type, a: &str) -> String {
    let name = type_name(to);
    let limit = match to {
        Type::U32 if from.is_float() => "4294967296.0f",
        Type::U64 if from.is_float() => "18446744073709551616.0f",
        _ => return format!("({name}){a}"),
    };
    // C leaves a float outside the integer's range undefined, and GPUs differ on NaN.
    format!("{a} > 0 ? ({a} < {limit} ? ({name}){a} : ~({name})0) : 0")
}
