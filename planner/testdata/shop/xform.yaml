version: 1
vars: {raw: raw}
