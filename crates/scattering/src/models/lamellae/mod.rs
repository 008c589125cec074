//! Sheets and their stacks.

super::models! {}
