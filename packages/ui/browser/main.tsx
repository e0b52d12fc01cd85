import { QueryClient, QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { App } from './app.js'
import { takeTokenFromAddress } from './data/token.js'

// The server is on this machine, so it answers even when the browser believes that it is offline.
const client = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: 'always',
      retry: false,
      refetchOnWindowFocus: false,
      refetchOnReconnect: false,
      gcTime: 30_000,
    },
    mutations: { networkMode: 'always' },
  },
})

takeTokenFromAddress()
// Pasting a new address into an open tab changes only the fragment, which loads no page.
addEventListener('hashchange', () => takeTokenFromAddress() && client.resetQueries())

createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={client}>
    <App />
  </QueryClientProvider>,
)
