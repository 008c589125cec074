use hessia_kernel::{
    Array, Axis, Buffer, Kernel, Op, Real, Scalar, Sink, Source, Statement, Summand, trace,
};

/// How often `op` stands in the code of each item, outside and inside its loops.
fn occurrences(kernel: &Kernel, op: Op) -> (usize, usize) {
    let is_op =
        |s: &Statement| matches!(s, Statement::Let(_, Source::Apply(found, _)) if *found == op);
    let mut all = 0;
    kernel.program().visit(|statement| all += usize::from(is_op(statement)));
    let outside = kernel.program().body.iter().filter(|statement| is_op(statement)).count();
    (outside, all - outside)
}

#[test]
fn each_value_is_computed_where_it_changes() {
    let kernel = trace(|| {
        let (axis, x, p) = (Axis::new(4), Real::column(0), Real::argument(0));
        let term = p.ln() * x.exp() * (x + axis.index().to_f64()).sin();
        Kernel::new(&[Sink::Sum(axis.sum(term)), Sink::Sum(axis.sum(term.squared()))])
    });
    assert_eq!(
        [Op::Log, Op::Exp, Op::Sin].map(|op| occurrences(&kernel, op)),
        [(0, 0), (1, 0), (0, 1)]
    );
}

#[test]
fn a_sum_may_need_another_over_the_same_axis() {
    let kernel = trace(|| {
        let axis = Axis::new(5);
        let x = Real::column(0) * axis.index().to_f64();
        Kernel::new(&[Sink::Sum(axis.sum((x - axis.sum(x) / 5.0).squared()))])
    });
    let outcome =
        kernel.load(&Scalar).unwrap().run(1, &[], &[&Array::F64(vec![3.0]).into()]).unwrap();
    assert_eq!(outcome.sums, [90.0]);
}

#[test]
fn what_multiplies_one_parameter_is_cached_as_one_column() {
    let mut buffers: Vec<Buffer> = vec![Array::F64(vec![0.5, 2.0]).into()];
    trace(|| {
        let (x, p) = (Real::column(0), Real::argument(0));
        let term = p * x.sin() * x.exp() + 2.0 * x.cos() * p;
        Summand { term, constant: 0.0.into(), residual: None }
            .cached(&Scalar, 2, &mut buffers)
            .unwrap();
    });
    assert_eq!(buffers.len(), 2);
    let expected = [0.5_f64, 2.0].map(|x| x.sin() * x.exp() + 2.0 * x.cos());
    assert_eq!(buffers[1].clone().into_f64(&Scalar).unwrap(), expected);
}
