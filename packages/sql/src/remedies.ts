import { FirnlakeError } from '@firnlake/model/errors'

/** The remedies that the API's errors name, and the same in SQL. */
const REMEDIES: readonly (readonly [api: string, sql: string])[] = [
  ['restore({ version }) or restore({ asOf })', 'RESTORE TABLE … TO VERSION AS OF or TO TIMESTAMP AS OF'],
  ['Use vacuum()', 'Use VACUUM'],
  ['Use history()', 'Use DESCRIBE HISTORY'],
  ['Use inspect.files()', 'Use the metadata table files'],
  ['optimize({ sortBy })', "CALL rewrite_data_files(…, sort_order => '…')"],
  ['pass { force: true } (--force on the command line)', 'add FORCE to VACUUM, or force => true to a CALL'],
  [
    'give it a value that is not null',
    'leave rows without it out in USING (SELECT …), and INSERT them apart',
  ],
  ['Upgrade the table first', "First ALTER TABLE … SET TBLPROPERTIES ('format-version' = '3')"],
]

/** An error of the API, reworded so that its advice names SQL and not methods. */
export function withSqlRemedy(error: unknown): unknown {
  if (!(error instanceof FirnlakeError)) return error
  const message = REMEDIES.reduce((text, [api, sql]) => text.replace(api, sql), error.message).replace(
    /^(?:inspect\.)?(\w+)(?= exists only for Iceberg)/,
    (_, call: string) => call.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
  )
  return message === error.message
    ? error
    : new FirnlakeError(error.code, message, { ...error.details, cause: error.cause })
}
