// look.js has no file: scripts.py writes it.
export const STYLES: string;
export const SIGNED: number[][];
