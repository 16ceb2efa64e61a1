mod spellings;
