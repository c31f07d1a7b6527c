/* Criterion's way to keep a test's expected complaints out of the log. */
#pragma once

void cr_redirect_stderr(void);
