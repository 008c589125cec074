//! The minimiser and the errors that it gives, against closed forms.

mod combining;
mod dual;
mod flat;
mod minima;
mod profiles;
mod results;
mod toy;
mod walls;
