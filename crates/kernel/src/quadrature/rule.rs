//! Composite Gauss-Legendre rules on the pieces of one axis, and their refinement.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

/// A rule on [0, 1].
struct Gauss {
    /// Each node and its weight.
    nodes: Vec<(f64, f64)>,
    /// The two highest orthonormal Legendre polynomials that the nodes tell apart, at each node.
    highest: Vec<[f64; 2]>,
}

impl Gauss {
    fn new(order: usize) -> Self {
        let rule = GaussLegendre::new(NonZeroUsize::new(order).expect("the order is positive"));
        let highest = |&(x, _): &(f64, f64)| {
            let next =
                |[p, q]: [f64; 2], k: f64| [q, ((2.0 * k + 1.0) * x * q - k * p) / (k + 1.0)];
            let last = (1..order - 1).map(|k| k as f64).fold([1.0, x], next);
            last.map(|p| p * (2.0 * order as f64).sqrt())
        };
        let pairs = rule.as_node_weight_pairs();
        let nodes = pairs.iter().map(|(x, w)| (0.5 * (x + 1.0), 0.5 * w)).collect();
        Self { nodes, highest: pairs.iter().map(highest).collect() }
    }
}

static FINE: LazyLock<Gauss> = LazyLock::new(|| Gauss::new(24));
static COARSE: LazyLock<Gauss> = LazyLock::new(|| Gauss::new(12));

/// A part `[from, to]` of the unit interval that stands for one piece.
#[derive(Clone, Copy)]
struct Panel {
    piece: usize,
    from: f64,
    to: f64,
}

impl Panel {
    /// The point for the node `v`, and its derivative. Toward the end of a piece the nodes crowd
    /// quadratically, which makes square-root singularities there smooth.
    fn map(self, v: f64) -> (f64, f64) {
        let width = self.to - self.from;
        if width <= 0.25 && self.from == 0.0 {
            (width * v * v, 2.0 * width * v)
        } else if width <= 0.25 && self.to == 1.0 {
            (1.0 - width * v * v, 2.0 * width * v)
        } else {
            (self.from + width * v, width)
        }
    }
}

/// The panels of one axis.
#[derive(Clone)]
pub(super) struct Rule {
    gauss: &'static Gauss,
    panels: Vec<Panel>,
}

impl Rule {
    /// The first try for an axis of `pieces` in an integral over `dimensions` variables.
    pub(super) fn first(pieces: usize, dimensions: usize) -> Self {
        const END: f64 = 1.0 / 128.0;
        let edges: &[f64] = match dimensions {
            1 if pieces <= 256 => &[0.0, END, 0.125, 0.3125, 0.5, 0.6875, 0.875, 1.0 - END, 1.0],
            2 if pieces <= 16 => &[0.0, 0.125, 0.875, 1.0],
            _ => &[0.0, 1.0],
        };
        let of_piece = |piece| edges.windows(2).map(move |e| Panel { piece, from: e[0], to: e[1] });
        let gauss = if dimensions <= 3 { &FINE } else { &COARSE };
        Self { gauss, panels: (0..pieces).flat_map(of_piece).collect() }
    }

    pub(super) fn len(&self) -> usize {
        self.panels.len() * self.gauss.nodes.len()
    }

    /// The piece, the point and the weight of each node.
    pub(super) fn nodes(&self) -> impl Iterator<Item = [f64; 3]> {
        self.panels.iter().flat_map(|panel| {
            self.gauss.nodes.iter().map(|&(v, weight)| {
                let (t, slope) = panel.map(v);
                [panel.piece as f64, t, weight * slope]
            })
        })
    }

    /// The error of each panel, from each node's share of the integral.
    ///
    /// This is the size of the last Legendre coefficients: about the error of a rule of half the
    /// order. For a smooth integrand the true error is near its square.
    pub(super) fn errors(&self, shares: &[f64]) -> impl Iterator<Item = f64> {
        shares.chunks(self.gauss.nodes.len()).map(|shares| {
            let pairs = || shares.iter().zip(&self.gauss.highest);
            (0..2).map(|k| pairs().map(|(share, p)| share * p[k]).sum::<f64>().abs()).sum()
        })
    }

    /// For each panel at an end of its piece, its number, the node nearest that end and the next.
    pub(super) fn ends(&self) -> impl Iterator<Item = (usize, [usize; 2])> {
        let order = self.gauss.nodes.len();
        self.panels.iter().enumerate().flat_map(move |(k, panel)| {
            let (first, last) = (k * order, (k + 1) * order - 1);
            let rises = panel.map(self.gauss.nodes[0].0).0 < panel.map(self.gauss.nodes[1].0).0;
            let mut pairs = [[first, first + 1], [last, last - 1]];
            if !rises {
                pairs.reverse();
            }
            let is_end = [panel.from == 0.0, panel.to == 1.0];
            pairs.into_iter().zip(is_end).filter(|(_, is_end)| *is_end).map(move |(n, _)| (k, n))
        })
    }

    /// Halves the panels whose error is above `limit`, and tells whether there were any.
    pub(super) fn refine(&mut self, errors: &[f64], limit: f64) -> bool {
        let before = self.panels.len();
        for (panel, &error) in std::mem::take(&mut self.panels).into_iter().zip(errors) {
            let middle = 0.5 * (panel.from + panel.to);
            if error > limit && panel.to - panel.from > 1e-11 * panel.to {
                self.panels
                    .extend([Panel { to: middle, ..panel }, Panel { from: middle, ..panel }]);
            } else {
                self.panels.push(panel);
            }
        }
        self.panels.len() > before
    }
}
