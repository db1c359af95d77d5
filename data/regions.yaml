# Regions that may follow a place's name, as in "Boston, Massachusetts", besides the countries of
# the bundled rules. The rule judge needs them to tell a qualified place from a list.
[Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware, Florida, Georgia,
 Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine, Maryland, Massachusetts,
 Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada, New Hampshire, New Jersey,
 New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma, Oregon, Pennsylvania,
 Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont, Virginia, Washington,
 West Virginia, Wisconsin, Wyoming, District of Columbia,
 Alberta, British Columbia, Manitoba, Nova Scotia, Ontario, Quebec, Saskatchewan,
 New South Wales, Queensland, South Australia, Tasmania, Victoria, Western Australia,
 Wales, Northern Ireland, Bavaria, Catalonia, Corsica, Sicily, Tuscany, Tibet, Guangdong, Hunan,
 Sichuan, Zhejiang, Gujarat, Maharashtra, Punjab, Uttar Pradesh,
 Albania, Angola, Armenia, Azerbaijan, Bahrain, Bosnia and Herzegovina, Botswana, Cameroon, Chad,
 Costa Rica, Croatia, Cyprus, Czech Republic, Estonia, Guatemala, Haiti, Honduras, Jamaica, Kuwait,
 Kyrgyzstan, Laos, Latvia, Lebanon, Lithuania, Luxembourg, Madagascar, Mali, Malta, Moldova,
 Mozambique, Namibia, Nicaragua, Oman, Panama, Qatar, Rwanda, Senegal, Serbia, Slovakia, Slovenia,
 Somalia, South Sudan, Soviet Union, Sri Lanka, Taiwan, Tajikistan, Tunisia, Turkmenistan,
 United Arab Emirates, Uzbekistan, Yemen, Yugoslavia, Zambia, Zimbabwe]
