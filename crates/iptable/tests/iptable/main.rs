mod model;
mod naive;
mod spellings;
