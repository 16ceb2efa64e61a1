mod format;
mod heap;
mod model;
mod naive;
mod spellings;
