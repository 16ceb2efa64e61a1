mod bulk;
mod dumps;
mod format;
mod heap;
mod model;
mod naive;
mod piles;
mod spellings;
