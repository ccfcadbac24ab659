/* Whether halostep wrote a file that has one of its names, as told by what the file holds. */
#ifndef HS_IO_AUTHORSHIP_H
#define HS_IO_AUTHORSHIP_H

#define HS_MARKUP_MARK "<!-- written by halostep -->"

bool hs_wrote_state(const char *path); /* a checkpoint or a snapshot */
bool hs_wrote_checkpoint(const char *path);
bool hs_wrote_image(const char *path);
bool hs_wrote_marked(const char *path, const char *mark); /* in its first line or so */
bool hs_wrote_xdmf(const char *path);
bool hs_wrote_latest(const char *path);
bool hs_wrote_report(const char *path);
bool hs_wrote_history(const char *path);
bool hs_wrote_probes(const char *path);
bool hs_wrote_journal(const char *path);

#endif
