const KEY = 'firnlake-token'

/** Unlike a cookie, local storage belongs to one port. It lets a link open in a new tab. */
export function token(): string {
  return localStorage.getItem(KEY) ?? ''
}

/** Keeps the token that ends some text, such as the printed address. */
export function keepToken(text: string): void {
  localStorage.setItem(KEY, /[\w-]*$/.exec(text.trim())![0])
}

/** Moves a token out of the address bar and the tab's history. Says whether there was one. */
export function takeTokenFromAddress(): boolean {
  if (!location.hash.startsWith('#token=')) return false
  keepToken(location.hash)
  history.replaceState(null, '', location.pathname + location.search)
  return true
}
